"""Tables as other tools write them are read as their authors meant, and aitch says how."""

import io
import json
import zipfile

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from corpora import convert, refusal, save

COUNTS = [[5, 0, 2, 9], [1, 7, 0, 3], [4, 4, 8, 0]]
SAMPLES, BINS = ["oak", "elm", "ash"], ["b1", "b2", "b3", "b4"]
MATRIX = sp.coo_matrix(COUNTS)


def by_bins(header, line="{name},{counts}", end=""):
    """A table with a line for each bin."""
    columns = [",".join(map(str, column)) for column in zip(*COUNTS, strict=True)]
    lines = [line.format(name=name, counts=counts) for name, counts in zip(BINS, columns, strict=True)]
    return "\n".join([f"{header},oak,elm,ash", *lines, end])


def by_samples(header, line):
    rows = [",".join(map(str, row)) for row in COUNTS]
    lines = [line.format(name=name, counts=rows[i], number=i + 1) for i, name in enumerate(SAMPLES)]
    return "\n".join([f"{header},b1,b2,b3,b4", *lines, ""])


LAYOUTS = {  # by a word of the announcement
    "mothur shared": by_samples("label,Group,numOtus", "0.01,{name},4,{counts}"),
    "mothur count": by_bins("Representative_Sequence,total", "{name},10,{counts}"),
    "featureCounts": by_bins("# Program\nGeneid,Chr,Start,End,Strand,Length", "{name},2,10,90,-,81,{counts}"),
    "HTSeq": by_bins("", end="__no_feature,70,80,90\n__ambiguous,1,2,3\n"),
    "HUMAnN": by_bins("# Gene Family", "{name},{counts}\n{name}|unclassified,1,0,0", "UNMAPPED,9,9,9\n"),
    "Bracken": by_bins("name,taxonomy_id,taxonomy_lvl,oak_frac", "{name},562,G,0.25,{counts}"),
    "GCT": by_bins("#1.2\n4,3\nName,Description", "{name},7,{counts}"),
    "numbers the lines": by_samples(",sample", "{number},{name},{counts}"),
    "long table": "site,document,word,n\n"
    + "".join(f"north,{SAMPLES[i]},{BINS[j]},{COUNTS[i][j]}\n" for i in range(3) for j in range(4)),
}
SPELLINGS = {
    "commas": lambda text: text,
    "tabs from Windows": lambda text: "\ufeff" + text.replace(",", "\t").replace("\n", "\r\n"),
    "semicolons, capitals, empty rows": lambda text: text.replace(",", ";").upper().replace("\n", "\n;;\n"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_known_layout_is_read_and_announced_in_any_spelling(aitch, layout):
    for spell in SPELLINGS.values():
        corpus = convert(aitch, save(aitch, "table", spell(LAYOUTS[layout])))
        assert corpus.counts.tolist() == COUNTS and corpus.labels is None
        assert [name.lower() for name in corpus.samples + corpus.features] == SAMPLES + BINS
        assert layout in corpus.messages and "--as-is" in corpus.messages and "warning" not in corpus.messages


def test_as_is_applies_no_layout(aitch):
    corpus = convert(aitch, save(aitch, "table", LAYOUTS["HTSeq"]), "--as-is")
    assert corpus.features == SAMPLES and corpus.samples == [*BINS, "__no_feature", "__ambiguous"]


def test_tallies_at_the_end_of_a_long_file_turn_it_round(aitch):
    text = "gene,oak,elm\n" + "".join(f"g{i},{i % 7},{i % 5}\n" for i in range(500)) + "__no_feature,900,800\n"
    corpus = convert(aitch, save(aitch, "table", text), ranks=3)
    assert corpus.counts.tolist() == [[i % 7 for i in range(500)], [i % 5 for i in range(500)]]
    assert corpus.samples == ["oak", "elm"] and "warning" not in corpus.messages


def test_only_the_leaves_of_nested_clades_count(aitch):
    text = "ID,x,y\nk__A,9,6\nk__A|p__B,4,6\nk__A|p__B|c__C,3,1\nk__A|p__B|c__D,1,5\nk__A|p__E,5,0\n"
    assert convert(aitch, save(aitch, "table", text)).counts.tolist() == [[3, 1, 5], [1, 5, 0]]
    assert len(convert(aitch, save(aitch, "table", text.replace("k__A,9,6\n", ""))).features) == 4


def test_long_tables_have_labels_and_unknown_ones_are_refused(aitch):
    text = "cell,gene,count,kind\nx,a,1,T\nx,b,2,T\ny,#a,3,B\nx,a,4,T\n"
    corpus = convert(aitch, save(aitch, "long", text), "--labels", "kind", ranks=2)
    assert corpus.counts.tolist() == [[5, 2, 0], [0, 0, 3]] and corpus.labels == ["T", "B"]
    assert "another label" in refusal(aitch, save(aitch, "long", text + "y,b,1,T\n"), "--labels", "kind")
    assert "long table" in refusal(aitch, save(aitch, "long", "who,what,many\nx,a,1\nx,b,2\ny,a,3\n"))
    words = convert(aitch, save(aitch, "wide", "document,term,count,n\nx,1,2,3\ny,1,5,4\n"))
    assert words.features == ["term", "count", "n"]


def test_lines_of_metadata_above_the_counts(aitch):
    save(aitch, "table", by_bins("id").replace("\n", "\nsoil,wet,dry,wet\n", 1))
    assert "--transpose" in refusal(aitch, "table")
    corpus = convert(aitch, "table", "--transpose")
    assert corpus.counts.tolist() == COUNTS and "'soil'" in corpus.messages


def lines(names):
    return "".join(f"{name}\n" for name in names)


BESIDE = [  # the matrix, whether samples are its columns, and the files of samples and bins with their headers
    ("S1_counts.mtx", True, "S1_barcodes.tsv", "S1_features.tsv", ""),
    ("matrix_day2.mtx", True, "barcodes_day2.txt", "genes_day2.txt", ""),
    ("cells_x_genes.mtx", False, "cells_x_genes.barcodes.txt", "cells_x_genes.genes.txt", ""),
    ("DGE.mtx", False, "cell_metadata.csv", "all_genes.csv", "id\n"),
    ("dtm.mtx", False, "dtm_rownames.txt", "dtm_colnames.txt", ""),
]


@pytest.mark.parametrize(("matrix", "turned", "samples", "bins", "header"), BESIDE)
def test_names_are_found_beside_a_matrix(aitch, matrix, turned, samples, bins, header):
    scipy.io.mmwrite(aitch.folder / matrix, MATRIX.T if turned else MATRIX)
    save(aitch, samples, header + lines(SAMPLES))
    save(aitch, bins, header + lines(BINS))
    save(aitch, "S0_barcodes.tsv", lines("xyz"))
    corpus = convert(aitch, matrix)
    assert (corpus.counts.tolist(), corpus.samples, corpus.features) == (COUNTS, SAMPLES, BINS)
    assert "warning" not in corpus.messages
    (aitch.folder / bins).rename(aitch.folder / "other_genes.tsv")
    corpus = convert(aitch, matrix)
    assert corpus.features is None and "other_genes.tsv" in corpus.messages and "--bin-names" in corpus.messages


def test_a_square_matrix_with_names_either_way_gets_a_warning(aitch):
    scipy.io.mmwrite(aitch.folder / "m.mtx", MATRIX.tocsr()[:, :3])
    save(aitch, "m.cells.txt", lines(SAMPLES))
    assert "either way" in convert(aitch, "m.mtx").messages


def test_kinds_of_features_and_patterns_choose_bins(aitch):
    scipy.io.mmwrite(aitch.folder / "matrix.mtx", MATRIX.T)
    kinds = ["Gene Expression", "Antibody Capture"] * 2
    save(aitch, "features.tsv", lines(map("\t".join, zip(BINS, ["MT-A", "CD4", "MT-B", "CD8"], kinds, strict=True))))
    for options, kept in [
        ([], [0, 2]),
        (["--as-is"], [0, 1, 2, 3]),
        (["--keep-bins", "Antibody Capture"], [1, 3]),
        (["--as-is", "--drop-bins", "^MT-"], [1, 3]),
        (["--as-is", "--keep-bins", "b[123]", "--drop-bins", "CD"], [0, 2]),
    ]:
        corpus = convert(aitch, "matrix.mtx", *options)
        assert np.array_equal(corpus.counts, np.array(COUNTS)[:, kept]) and corpus.features == [BINS[j] for j in kept]
    assert "0 of its 4 bins" in refusal(aitch, "matrix.mtx", "--keep-bins", "none")
    assert "regular expression" in refusal(aitch, "matrix.mtx", "--drop-bins", "(", ranks=2)
    assert "leaves out no bin" in convert(aitch, "matrix.mtx", "--drop-bins", "none").messages


def test_queries_lose_the_same_bins_as_the_corpus(aitch):
    save(aitch, "table", by_samples("id", "{name},{counts}"))
    aitch("knn", "table", "--queries", "table", "--drop-bins", "b4", "--metric", "fisher", "-k", 1, "-o", "near.h5")
    assert aitch.read("near.h5", "indices").tolist() == [[0], [1], [2]]
    assert len(aitch.read("near.h5", "feature_names")) == 3


def artifact(aitch, name, member, content):
    with zipfile.ZipFile(aitch.folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("id/metadata.yaml", "")
        archive.writestr(f"id/data/{member}", content)
    return name


def test_qiime_artifacts(aitch):
    table, rows = io.BytesIO(), MATRIX.tocsr()
    with h5py.File(table, "w") as file:
        file.attrs["shape"], file["sample/ids"], file["observation/ids"] = (4, 3), SAMPLES, BINS
        for part in ("data", "indices", "indptr"):
            file[f"sample/matrix/{part}"] = getattr(rows, part)
    artifact(aitch, "table.qza", "feature-table.biom", table.getvalue())
    artifact(aitch, "taxa.qza", "taxonomy.tsv", "Feature ID\tTaxon\n" + lines(f"{name}\tk__{name}" for name in BINS))
    corpus = convert(aitch, "table.qza", "--bin-names", "taxa.qza", ranks=2)
    assert (corpus.counts.tolist(), corpus.samples, corpus.descriptions[1]) == (COUNTS, SAMPLES, "k__b2")
    assert "taxa.qza holds no BIOM table" in refusal(aitch, "taxa.qza")
    assert "truncated" in refusal(aitch, save(aitch, "cut.qza", (aitch.folder / "table.qza").read_bytes()[:-30]))
    assert "limit of 256 MiB" in refusal(aitch, artifact(aitch, "vast.qza", "feature-table.biom", bytes(257 << 20)))


def test_npz(aitch):
    for kind in ("csr", "csc", "coo"):
        sp.save_npz(aitch.folder / "m.npz", MATRIX.asformat(kind))
        assert convert(aitch, "m.npz").counts.tolist() == COUNTS
    assert convert(aitch, "m.npz", "--transpose").counts.T.tolist() == COUNTS
    np.savez(aitch.folder / "m.npz", X=COUNTS, y=[1, 2, 1])
    assert "'X', 'y'" in refusal(aitch, "m.npz")
    assert convert(aitch, "m.npz", "--dataset", "X").counts.tolist() == COUNTS
    np.savez(aitch.folder / "m.npz", format="csr", shape=(1, 2), data=[1], indices=[2], indptr=[0, 1])
    assert "out of range" in refusal(aitch, "m.npz")


def test_loom_and_older_anndata(aitch):
    with h5py.File(aitch.folder / "cells.loom", "w") as file:
        file["matrix"], file["layers/spliced"] = np.transpose(COUNTS), 2 * np.transpose(COUNTS)
        file["row_attrs/Gene"], file["col_attrs/CellID"], file["col_attrs/kind"] = BINS, SAMPLES, ["T", "nan", "B"]
    corpus = convert(aitch, "cells.loom", "--labels", "kind", "--dataset", "spliced", ranks=2)
    assert np.array_equal(corpus.counts / 2, COUNTS)
    assert (corpus.samples, corpus.features, corpus.labels) == (SAMPLES, BINS, ["T", None, "B"])
    records = np.array([(7, name) for name in SAMPLES], [("n", "i4"), ("index", "S3")])
    assert convert(aitch, aitch.corpus(np.array(COUNTS), obs=records)).samples == SAMPLES


def test_remarks_may_hold_a_quote_and_lda_c_has_no_labels(aitch):
    corpus = convert(aitch, save(aitch, "x.svm", '1 1:2 # "a\n2 2:1\n3 1:1 # b"\n'))
    assert corpus.counts.tolist() == [[2, 0], [0, 1], [1, 0]] and corpus.labels == ["1", "2", "3"]
    text = '%%MatrixMarket matrix coordinate integer general\n% "a\n1 2 1\n1 2 5\n'
    assert convert(aitch, save(aitch, "m.mtx", text)).counts.tolist() == [[0, 5]]
    corpus = convert(aitch, save(aitch, "x.dat", "2 1:2 2:1\n1 2:4\n1 1:1\n"))
    assert corpus.counts.tolist() == [[0, 2, 1], [0, 0, 4], [0, 1, 0]] and corpus.labels is None


def test_biom_as_python_and_r_write_it(aitch):
    columns = [
        {"id": [name], "metadata": {"ph": ph}}
        for name, ph in zip(['N"aN', "b", "c"], [7, float("nan"), 5], strict=True)
    ]
    table = {"matrix_type": ["dense"], "shape": [4, 3], "rows": [{"id": [name]} for name in BINS], "columns": columns}
    save(aitch, "t.biom", json.dumps(table | {"data": np.transpose(COUNTS).tolist()}))
    corpus = convert(aitch, "t.biom", "--labels", "ph")
    assert (corpus.counts.tolist(), corpus.samples, corpus.labels) == (COUNTS, ['N"aN', "b", "c"], ["7", None, "5"])
