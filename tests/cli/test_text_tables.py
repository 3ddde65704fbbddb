"""CSV, TSV and QIIME tables, as people save them."""

import gzip

import pytest
from corpora import convert, refusal, save

CLEAN = "sample,soil,Öl,水\ns1,1200,2.5,3\nß2,4,0,6\ns3,7,8,15000\n"
COUNTS = [[1200, 2.5, 3], [4, 0, 6], [7, 8, 15000]]
SAME_TABLE = {
    "clean": CLEAN,
    "gzipped": gzip.compress(CLEAN.encode()),
    "excel": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac, no last line end": CLEAN.strip().replace("\n", "\r"),
    "tabs and blank lines": CLEAN.replace(",", "\t").replace("\n", "\n \n"),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal comma": CLEAN.replace("2.5", '"2,5"'),
    "spaces": CLEAN.replace(",", "  "),
    "quotes and padding": "".join('"' + line.replace(",", '" , "') + '"\n' for line in CLEAN.split()),
    "titles and comments": 'Survey; spring,,,\n,,,\n# by "lab 2\n' + CLEAN.replace("s3", "# rerun\ns3") + ",,,\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "row of totals": CLEAN + "Total,1211,10.5,15009\n",
    "column of totals": "id,soil,Öl,水,Sum\ns1,1200,2.5,3,1205.5\nß2,4,0,6,10\ns3,7,8,15000,15015\n",
    "names last": "soil,Öl,水,Sample ID\n1200,2.5,3,s1\n4,0,6,ß2\n7,8,1.5e4,s3\n",
    "pandas": CLEAN.replace("sample", ""),
    "r": CLEAN.replace("sample,", "").replace(",", " "),
    "qiime": "# Constructed from biom file\n#OTU ID\ts1\tß2\ts3\nsoil\t1200.0\t4\t7\nÖl\t2.5\t0\t8\n水\t3\t6\t15000\n",
}


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_every_spelling_gives_the_same_table(aitch, content):
    corpus = convert(aitch, save(aitch, "table.csv", content))
    assert corpus.counts.tolist() == COUNTS
    assert (corpus.samples, corpus.features) == (["s1", "ß2", "s3"], ["soil", "Öl", "水"])


FAULTS = {
    "empty cell": (CLEAN.replace(",0,", ",,"), ["line 3", "'Öl'", "missing"]),
    "marker": (CLEAN.replace("1200", "n/a"), ["line 2", "'n/a'"]),
    "negative": (CLEAN.replace("8", "-8"), ["line 4", "negative"]),
    "units": ("id,a,b,c\nx,1 kg,2,3\ny,2 kg,3,4\n", ["'1 kg'", "--skip-columns 2"]),
    "short line": (CLEAN.replace(",0,6", ",0"), ["line 3", "4 columns"]),
    "long line": (CLEAN.replace(",0,6", ",0,6,1"), ["line 3", "4 columns"]),
    "short first line": ("1,2\n1,2,3,4\n4,3,2,1\n", ["line 1"]),
    "thousands commas": ("a\tb\n1,200\t3\n4\t5\n", ["'1,200'", "thousands"]),
    "thousands points": ("a;b\n1.200;3\n4;5\n", ["'1.200'", "thousands"]),
    "both marks": ("a;b\n1.200;3,5\n4;5\n", ["mix points and commas"]),
    "open quote": (CLEAN.replace("ß2", '"ß2'), ["line 3", "quote"]),
    "row or comment": (CLEAN.replace("ß2", "#2"), ["line 3", "comment"]),
    "first row or comment": (CLEAN.replace("s1", "#1"), ["line 2", "comment"]),
    "header or data": ("nm,400,410,420,430,440\na,1,5,2,4,1\n", ["--header yes"]),
    "numbered samples": ("patient,17,5,9\nP01,1,2,3\nP02,3,2,1\n", ["--header yes"]),
    "first cell empty": (",2,3\n4,0,6\n7,8,1\n", ["line 1"]),
    "first cell an error": ("#DIV/0!,2,3\n4,0,6\n7,8,1\n", ["line 1", "#DIV/0!"]),
    "header only": ("a,b,c\n", ["no rows"]),
    "empty": ("", ["empty"]),
    "utf-16": (CLEAN.encode("utf-16"), ["UTF-16"]),
    "latin-1": (CLEAN.replace("水", "x").encode("latin-1"), ["line 1", "UTF-8"]),
    "workbook": (b"PK\3\4" + bytes(50), ["xlsx", "CSV"]),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-12], ["truncated"]),
    "long name": (CLEAN.replace("s3", "s" * 5000), ["line 4", "4096 bytes"]),
}


@pytest.mark.parametrize(("content", "words"), FAULTS.values(), ids=FAULTS)
def test_a_fault_is_named(aitch, content, words):
    message = refusal(aitch, save(aitch, "table.csv", content))
    assert all(word in message for word in ["table.csv", *words]), message


def test_headers_are_found_or_given(aitch):
    assert convert(aitch, save(aitch, "bare.csv", "1,2,3\n3,2,1\n")).counts.tolist() == [[1, 2, 3], [3, 2, 1]]
    assert convert(aitch, save(aitch, "numpy.txt", "# a b\n1 2\n3 1\n")).features == ["a", "b"]
    numbered = convert(aitch, save(aitch, "frame.csv", "0,1,2,3,4,5,6,7\n" + "3,1,4,1,5,9,2,6\n" * 2))
    assert len(numbered.counts) == 2 and "--header no" in numbered.messages
    assert len(convert(aitch, "frame.csv", "--header", "no").counts) == 3
    assert convert(aitch, "bare.csv", "--header", "yes").features == ["1", "2", "3"]


def test_names_with_colons_are_not_svmlight(aitch):
    assert convert(aitch, save(aitch, "loci.tsv", "id\ta\tb\n1:100\t1\t2\n2:50\t3\t4\n")).samples == ["1:100", "2:50"]


def test_columns_that_are_not_bins(aitch):
    save(aitch, "table.csv", "id,site,age,a,b\n7,gut,31,1,2\n9,,45,3,4\n")
    corpus = convert(aitch, "table.csv")
    assert corpus.features == ["age", "a", "b"] and corpus.samples == ["7", "9"] and "'site'" in corpus.messages
    corpus = convert(aitch, "table.csv", "--labels", "Site", "--skip-columns", "age")
    assert corpus.features == ["a", "b"] and corpus.labels == ["gut", None]
    assert "'site', 'age'" in refusal(aitch, "table.csv", "--labels", "place")
    digits = convert(aitch, save(aitch, "digits.csv", "label,p0,p1\n10,0,9\n2,8,1\n"))
    assert (digits.features, digits.labels, digits.classes) == (["p0", "p1"], ["10", "2"], ["2", "10"])
    words = convert(aitch, save(aitch, "words.csv", "doc,cat,class,id,name,total\nd1,1,2,3,4,5\nd2,5,4,3,2,1\n"))
    assert words.features == ["cat", "class", "id", "name", "total"] and words.labels is None


def test_samples_in_columns_with_taxonomy_and_a_line_of_labels(aitch):
    save(aitch, "table.csv", "gene,x,y,taxonomy\nsite,gut,skin,\ng1,1,2,k__A; p__B\ng2,3,0,k__C\ng3,5,6,\n")
    corpus = convert(aitch, "table.csv", "--transpose", "--labels", "site", ranks=3)
    assert corpus.counts.tolist() == [[1, 3, 5], [2, 0, 6]]
    assert (corpus.samples, corpus.labels) == (["x", "y"], ["gut", "skin"])
    assert (corpus.features, corpus.descriptions) == (["g1", "g2", "g3"], ["k__A; p__B", "k__C", ""])
    assert "--transpose" in convert(aitch, save(aitch, "table.csv", "gene,7,3\ng1,1,2\ng2,3,0\n")).messages


def test_an_endless_line_is_refused(aitch):
    block = gzip.compress(b"1" * (1 << 24), 1)
    assert "256 MiB" in refusal(aitch, save(aitch, "line.csv.gz", block * 17))
    assert "more columns than the limit" in refusal(
        aitch, save(aitch, "wide.csv.gz", gzip.compress(b"1," * 17_000_000, 1))
    )
