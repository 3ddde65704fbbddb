"""Many short, sparse rows, whose pairs are screened roughly and whose saved index is also kept word by word."""

import shutil

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from faults import contents
from test_atlas import bits, documents, summary
from test_atlas_resume import kill_once_saved

FISHER = ("--metric", "fisher")


@pytest.fixture(scope="module")
def counts():
    """Rows 100 to 159 are copies of one, and row 7 is long."""
    short = documents(12600, 4000, 40, 30)[0]
    rows = np.r_[:100, [100] * 60, 160:12600]
    return sp.vstack([short[:7], np.ones((1, 4000), "i8"), short[rows[8:]]], "csr")


def chords(counts, rows, metric="fisher"):
    shares = sp.diags(1 / counts.sum(1).A1) @ counts
    points = shares if metric == "euclidean" else shares.sqrt()
    squares = points.power(2).sum(1).A1
    return np.sqrt(np.maximum(squares[rows, None] + squares - 2 * (points[rows] @ points.T).toarray(), 0))


@pytest.mark.parametrize("metric", ["fisher", "hellinger", "euclidean"])
def test_the_graph_is_exact_on_any_ranks(aitch, counts, metric):
    options = ["knn", aitch.corpus(counts), "--metric", metric]
    aitch(*options, "-o", "one.h5")
    aitch(*options, "-o", "three.h5", ranks=3)
    assert "knn/pairs" in [phase["name"] for phase in aitch.summary("one.h5")["performance"]["profile"]]
    for one, three in zip(*(aitch.read(name, "indices", "distances") for name in ("one.h5", "three.h5")), strict=True):
        assert np.array_equal(one, three)
    rows = np.r_[:170, 170:12600:20]
    truth = chords(counts, rows, metric)
    truth[np.arange(len(rows)), rows] = 9
    found = np.take_along_axis(truth, aitch.read("one.h5", "indices")[rows], 1)
    assert found == pytest.approx(np.sort(truth)[:, :10], abs=1e-6)


def test_a_kill_among_the_pairs_changes_no_bit(aitch, counts):
    options = ["atlas", aitch.corpus(counts), *FISHER]
    aitch(*options, "-o", "calm")
    assert summary(aitch, "calm")["graph"]["recall"]["measured"] > 0.97
    for threads in (1, 2):  # other blocks cannot go on from the checkpoint, and start again
        shutil.rmtree(aitch.folder / "out", ignore_errors=True)
        assert kill_once_saved(aitch, options, "atlas.1.pairs", threads=1)
        aitch(*options, "-o", "out", threads=threads)
        assert bits(aitch, "out") == bits(aitch, "calm")


def test_queries_of_the_blocks_are_exact(aitch, counts):
    aitch("index", aitch.corpus(counts[:12500]), *FISHER, "--search", "exact", "-o", "one.h5")
    aitch("index", "corpus.h5", *FISHER, "--search", "exact", "-o", "three.h5", ranks=3)
    assert contents(aitch.folder / "one.h5") == contents(aitch.folder / "three.h5")
    rows = np.r_[7, 100, 12500:12600]
    aitch("query", "one.h5", aitch.corpus(counts[rows], "new.h5"), "-o", "answers.h5", threads=2)
    truth = chords(counts, rows)[:, :12500]
    found = np.take_along_axis(truth, aitch.read("answers.h5", "indices"), 1)
    assert found == pytest.approx(np.sort(truth)[:, :10], abs=1e-6)

    for dataset in ("blocks", "block_ends"):
        shutil.copy(aitch.folder / "one.h5", aitch.folder / "bad.h5")
        with h5py.File(aitch.folder / "bad.h5", "r+") as file:
            middle = len(file[dataset]) // 2
            file[dataset][middle] = (int(file[dataset][middle]) + 1) % 256
        assert "damaged" in aitch.refusal("query", "bad.h5", "new.h5", "-o", "refused.h5"), dataset


def test_an_atlas_answers_from_its_blocks_as_from_its_entries(aitch, counts):
    aitch("atlas", aitch.corpus(counts[:12500]), *FISHER, "-o", "out", threads=2)
    aitch("query", "out", aitch.corpus(counts[12400:], "new.h5"), "-o", "blocks.h5")
    with h5py.File(aitch.folder / "out/index.h5", "r+") as file:
        del file["blocks"], file["block_ends"]
    aitch("query", "out", "new.h5", "-o", "entries.h5")
    assert np.array_equal(aitch.read("blocks.h5", "indices"), aitch.read("entries.h5", "indices"))
