"""Tables in many files, and tables so large and wide that the atlas searches short vectors."""

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from support import histograms
from test_atlas import bits, summary
from test_atlas_resume import kill_once_saved

FISHER = ("--metric", "fisher")


def cells(rows=14000, genes=2500, types=6):
    """Each has about 600 of the genes. The last type is rare."""
    random = np.random.default_rng(0)
    logs = random.normal(0, 1, genes) + random.normal(0, 1, (types, genes)) * (random.random((types, genes)) < 0.15)
    labels = random.choice(types, rows, p=[0.99 / (types - 1)] * (types - 1) + [0.01])
    shares = np.exp(logs) / np.exp(logs).sum(1, keepdims=True)
    return sp.csr_matrix(random.poisson(shares[labels] * random.uniform(700, 1300, (rows, 1))), dtype="i4"), labels


def test_short_vectors_find_the_types_with_the_same_bits_however_the_work_is_cut(aitch):
    counts, labels = cells()
    aitch("atlas", aitch.corpus(counts), *FISHER, "-o", "out")
    graph = summary(aitch)["graph"]
    assert graph["short_vectors"]["used"] and graph["recall"]["measured"] > 0.94 and graph["structure"]["clear"]
    agree = labels[aitch.read("out/graph.h5", "indices")] == labels[:, None]
    assert agree.mean() > 0.99 and agree[labels == 5].mean() > 0.95
    with h5py.File(aitch.folder / "out/index.h5") as index:
        sizes = []
        index["anchors"].visititems(lambda _, member: sizes.append(getattr(member, "nbytes", 0)))
    assert sum(sizes) < 40e6  # however many rows there are
    assert (aitch.folder / "out/index.h5").stat().st_size - sum(sizes) < (aitch.folder / "corpus.h5").stat().st_size / 5
    assert "short vectors" in (aitch.folder / "out/report.html").read_text()

    aitch("query", "out", aitch.corpus(counts[:200].toarray(), name="new.h5"), "-o", "answers.h5")
    found, clusters = aitch.read("answers.h5", "indices", "clusters")
    assert np.array_equal(found[:, 0], np.arange(200))
    assert np.array_equal(clusters, aitch.read("out/clusters.h5", "assignments")[:200])

    expected = bits(aitch, "out")
    (aitch.folder / "out").rename(aitch.folder / "whole")
    parts = [aitch.corpus(counts[first : first + 5000], name=f"{first}.h5") for first in (0, 5000, 10000)]
    kill_once_saved(aitch, ["atlas", *parts, *FISHER], "atlas.1.knn", threads=2)
    aitch("atlas", *parts, *FISHER, "--memory", "300M", "-o", "out", ranks=3)
    assert bits(aitch, "out") == expected


def test_long_rows_stay_whole_where_their_rare_bins_carry_the_answer(aitch):
    random = np.random.default_rng(0)
    rows, words, groups = 14000, 30000, 1400
    labels = random.integers(groups, size=rows)
    own = random.integers(words, size=(groups, 400))[labels[:, None], random.integers(400, size=(rows, 150))]
    drawn = np.c_[own, random.integers(words, size=(rows, 420))]
    counts = sp.csr_matrix((np.ones(drawn.size, "i4"), (np.repeat(np.arange(rows), 570), drawn.ravel())))
    aitch("atlas", aitch.corpus(counts), *FISHER, "--clusters", 2, "-o", "out", threads=2)
    assert not summary(aitch)["graph"]["short_vectors"]["used"]
    assert np.mean(labels[aitch.read("out/graph.h5", "indices")[:, :3]] == labels[:, None]) > 0.95


@pytest.fixture
def table():
    counts = histograms(90, 12)[0]
    return pd.DataFrame(counts, [f"s{row % 50}" for row in range(90)], [f"taxon{bin}" for bin in range(12)])


def test_files_of_any_format_are_one_table_with_bins_matched_by_name(aitch, table):
    table.iloc[50:, 3] = 0
    table[:50].to_csv(aitch.folder / "monday.csv")
    table[50:].drop(columns="taxon3").iloc[:, ::-1].to_csv(aitch.folder / "tuesday.tsv", sep="\t")
    aitch("atlas", "monday.csv", "tuesday.tsv", "-o", "out", ranks=2)
    assert "90, named" in aitch("info", "monday.csv", "tuesday.tsv").stdout
    aitch("atlas", aitch.corpus(table.to_numpy()), "-o", "whole")
    assert np.array_equal(aitch.read("out/graph.h5", "distances"), aitch.read("whole/graph.h5", "distances"))
    aitch("export", "out", "-o", "rows.csv")
    rows = pd.read_csv(aitch.folder / "rows.csv")
    assert rows["source"].tolist() == ["monday"] * 50 + ["tuesday"] * 40
    assert rows["sample"].is_unique and rows["sample"][[0, 45, 50]].tolist() == ["s0-monday", "s45", "s0-tuesday"]


def test_ranks_parse_different_files_and_any_may_find_a_fault(aitch, table):
    names = [f"part{number}.csv" for number in range(5)]
    for number, name in enumerate(names):
        table[18 * number : 18 * number + 18].to_csv(aitch.folder / name)
    for folder, options in (("one", {}), ("ranks", {"ranks": 3}), ("threads", {"threads": 4})):
        aitch("atlas", *names, "-o", folder, **options)
        assert bits(aitch, folder) == bits(aitch, "one")
    with open(aitch.folder / names[4], "a") as file:
        file.write("late,1,2\n")
    assert names[4] in aitch.refusal("atlas", *names, "-o", "faulty", ranks=3)


def test_files_that_name_their_bins_differently_are_refused(aitch, table):
    table[:50].to_csv(aitch.folder / "monday.csv")
    table[50:].add_prefix("other_").to_csv(aitch.folder / "tuesday.csv")
    assert "tuesday.csv has no bin in common" in aitch.refusal("atlas", "monday.csv", "tuesday.csv", "-o", "out")


def test_learning_refuses_more_bins_than_its_budget_holds(aitch):
    wide = sp.csr_matrix((np.ones(40), (np.arange(40) // 2, np.arange(40) % 7)), (20, 2**24))
    assert "learning needs about" in aitch.refusal("learn", aitch.corpus(wide), "--memory", "300M", "-o", "model.h5")


@pytest.mark.parametrize(("rows", "genes"), [(30, 2500), (1500, 2500), (400, 3)])
def test_short_vectors_can_be_asked_for_at_any_size(aitch, rows, genes):
    counts, labels = cells(rows, genes, 3)
    options = ["atlas", aitch.corpus(counts), *FISHER, "--vectors", "short"]
    aitch(*options, "-o", "out")
    assert summary(aitch)["graph"]["short_vectors"] == {"used": True}
    assert genes == 3 or np.mean(labels[aitch.read("out/graph.h5", "indices")[:, 0]] == labels) > 0.9
    aitch(*options, "-o", "shared", threads=5)
    assert bits(aitch, "shared") == bits(aitch, "out")
    assert "--vectors" in aitch.refusal("atlas", "corpus.h5", *FISHER, "-o", "out")
    assert "--components" in aitch.refusal(*options, "--components", 2, "-o", "other")


def test_whole_rows_can_be_asked_for(aitch):
    aitch("atlas", aitch.corpus(cells()[0]), *FISHER, "--vectors", "whole", "-o", "out", threads=2)
    assert "short_vectors" not in summary(aitch)["graph"]
