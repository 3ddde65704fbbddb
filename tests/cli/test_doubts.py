"""A table that may not hold what it seems to gets a warning with a remedy, and a clean one gets none."""

import numpy as np
import pytest
from corpora import convert, refusal, save
from support import histograms

COUNTS = histograms(12, 10)[0]
SAMPLES, BINS = [f"s{row}" for row in range(12)], [f"b{column}" for column in range(10)]
OTHER = np.random.default_rng(1).integers(20, 60, 12)


def table(aitch, counts=COUNTS, samples=SAMPLES, bins=BINS):
    rows = [["", *bins], *([name, *row] for name, row in zip(samples, counts, strict=True))]
    return save(aitch, "table.csv", "".join(",".join(map(str, row)) + "\n" for row in rows))


def test_a_clean_table_gets_no_warning(aitch):
    assert convert(aitch, table(aitch)).messages == ""


@pytest.mark.parametrize(
    ("name", "column", "words"),
    [
        ("k", [10] * 12, "the same in each"),
        ("k", 1000 * OTHER, "dwarfs"),
        ("x_centroid", OTHER, "coordinate"),
    ],
)
def test_a_bin_that_is_no_count_is_named_and_its_remedy_works(aitch, name, column, words):
    counts, bins = np.column_stack([COUNTS, column]), [*BINS, name]
    for path in (table(aitch, counts, bins=bins), aitch.corpus(counts, feature_names=bins)):
        messages = convert(aitch, path, ranks=2).messages
        assert words in messages and f"--drop-bins '^{name}$'" in messages
        mended = convert(aitch, path, "--drop-bins", f"^{name}$")
        assert np.array_equal(mended.counts, COUNTS) and "warning" not in mended.messages


@pytest.mark.parametrize(("column", "words"), [(range(12), "like a numbering"), (COUNTS.sum(1), "sum of the others")])
def test_a_bin_that_is_surely_no_count_is_left_out(aitch, column, words):
    counts, bins = np.column_stack([COUNTS, column]), [*BINS, "k"]
    for path in (table(aitch, counts, bins=bins), aitch.corpus(counts, feature_names=bins)):
        corpus = convert(aitch, path, "--quiet", ranks=2)
        assert words in corpus.messages and np.array_equal(corpus.counts, COUNTS)
        kept = convert(aitch, path, "--as-is")
        assert "--drop-bins '^k$'" in kept.messages and np.array_equal(kept.counts, counts)


def test_metadata_among_taxa_or_behind_text_is_named(aitch):
    taxa = [f"k__A;p__{name}" for name in BINS[:-1]]
    assert "'salt' stands among lineages" in convert(aitch, table(aitch, bins=[*taxa, "salt"])).messages
    rows = [[*row, "wet", other] for row, other in zip(COUNTS, OTHER, strict=True)]
    assert "column 'salt'" in convert(aitch, table(aitch, rows, bins=[*BINS, "soil", "salt"])).messages


@pytest.mark.parametrize(("row", "words"), [(COUNTS.sum(0), "is the sum of"), (100 * COUNTS[0], "dwarfs")])
def test_a_row_that_is_no_sample_is_named(aitch, row, words):
    assert f"'pool' {words}" in convert(aitch, table(aitch, [*COUNTS, row], [*SAMPLES, "pool"])).messages


@pytest.mark.parametrize(
    "names",
    [
        {"bins": ["ACGT" * 3 + "ACGT"[i % 4] * 2 + "ACGT"[i // 4] * 2 + "-1" for i in range(10)]},
        {"samples": [f"ENSMUSG{i:011}" for i in range(12)]},
        {"samples": [f"k__A; p__B{i}" for i in range(12)]},
        {"samples": ["Xkr4", "Sox17", "Actb", *SAMPLES[3:]]},
    ],
)
def test_names_on_the_wrong_side_turn_the_table_round(aitch, names):
    turned = convert(aitch, table(aitch, **names), "--quiet")
    assert "is transposed" in turned.messages and np.array_equal(turned.counts, COUNTS.T)
    assert convert(aitch, "table.csv", "--transpose").messages == ""
    plain = convert(aitch, "table.csv", "--as-is")
    assert "give --transpose" in plain.messages and np.array_equal(plain.counts, COUNTS)


def test_bins_that_may_be_k_mers_are_only_doubted(aitch):
    corpus = convert(aitch, table(aitch, bins=["ACGT" * 3 + "ACGT"[i % 4] + "ACGT"[i // 4] for i in range(10)]))
    assert "give --transpose" in corpus.messages and np.array_equal(corpus.counts, COUNTS)


def test_repeated_names_are_named(aitch):
    for ranks in (1, 3):
        messages = convert(aitch, table(aitch, samples=[*SAMPLES[:-1], "s0"]), ranks=ranks).messages
        assert "names repeat, such as 's0'" in messages
    many = [f"s{row % 199}" for row in range(200)]
    rare = convert(aitch, table(aitch, histograms(200, 10)[0], many)).messages
    assert "names repeat" in rare and "warning" not in rare
    assert "one bin is named 'b0'" in convert(aitch, table(aitch, bins=[*BINS[:-1], "b0"])).messages


def test_missing_labels_are_alike_in_every_format(aitch):
    labels = ["wet", "NA", "nan", "Not Applicable", "missing: control sample", "dry"] * 2
    save(aitch, "labels.txt", "\n".join(labels))
    np.save(aitch.folder / "labels.npy", labels)
    aitch.corpus(COUNTS, kind=labels)
    for options in (["--labels", "kind"], ["--labels-file", "labels.txt"], ["--labels-file", "labels.npy"]):
        corpus = convert(aitch, "corpus.h5", *options)
        assert corpus.labels == ["wet", *[None] * 4, "dry"] * 2 and corpus.classes == ["dry", "wet"]


def test_labels_files_with_idle_names_or_no_labels(aitch):
    save(aitch, "labels.csv", "id,kind\n" + "".join(f"{name},x\n" for name in SAMPLES))
    assert "by position" in convert(aitch, aitch.corpus(COUNTS), "--labels-file", "labels.csv").messages
    save(aitch, "labels.csv", "id,kind\n" + "".join(f"{name},\n" for name in SAMPLES))
    assert "labels is empty" in refusal(aitch, table(aitch), "--labels-file", "labels.csv")


def test_info_shows_how_a_file_is_read(aitch):
    save(aitch, "table.csv", ",oak,oak\ng1,1,2\ng2,3,4\n__no_feature,5,6\n")
    output = aitch("info", "table.csv", ranks=2).stdout
    for words in [
        "columns of the file",
        "'oak', 'oak'",
        "'g1', 'g2'",
        "without 1 bin ('__no_feature')",
        "names repeat",
    ]:
        assert words in output
