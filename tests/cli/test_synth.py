import numpy as np
import scipy.sparse as sp


def test_dense_rows_follow_the_stated_model(aitch):
    aitch("synth", "-o", "a.h5", "--rows", 4000, "--bins", 200, "--classes", 40, "--depth", 1e7)
    counts, labels = aitch.read("a.h5", "X", "labels")
    assert counts.shape == (4000, 200) and set(labels) == set(range(40))
    assert abs(counts.sum(1).mean() / 1e7 - 1) < 1e-4 and abs(counts.sum(1).var() / 1e7 - 1) < 0.1
    logs = np.log(counts + 0.5) + 0.5 * np.log(np.arange(1, 201))
    logs -= logs.mean(1, keepdims=True)
    centres = np.array([logs[labels == label].mean(0) for label in range(40)])
    within = logs - centres[labels]
    assert abs(within.var() / (10 * 0.25**2) - 1) < 0.15
    assert abs(centres.var() / within.var() / 1.5**2 - 1) < 0.25
    strengths = np.linalg.svd(within, compute_uv=False)
    assert strengths[9] > 20 * strengths[10]


def test_a_smaller_corpus_starts_a_larger_one_on_any_ranks(aitch):
    aitch("synth", "-o", "a.h5", "--rows", 2, "--bins", 30, ranks=3)
    aitch("synth", "-o", "b.h5", "--rows", 101, "--bins", 30)
    aitch("synth", "-o", "c.h5", "--rows", 2, "--bins", 30, "--seed", 1)
    assert np.array_equal(aitch.read("a.h5", "X"), aitch.read("b.h5", "X")[:2])
    assert not np.array_equal(aitch.read("a.h5", "X"), aitch.read("c.h5", "X"))


def test_mostly_zeros_are_written_as_csr_whatever_the_budget(aitch):
    options = ("--rows", 700, "--bins", 3000, "--depth", 100)
    aitch("synth", "-o", "a.h5", *options)
    aitch("synth", "-o", "b.h5", *options, "--memory", "1M", ranks=3)
    parts = ("X/data", "X/indices", "X/indptr")
    assert all(map(np.array_equal, aitch.read("a.h5", *parts), aitch.read("b.h5", *parts)))
    counts = sp.csr_matrix(tuple(aitch.read("a.h5", *parts)), shape=(700, 3000))
    assert counts.has_canonical_format and abs(counts.sum() / 700 - 100) < 1.5


def test_another_corpus_is_replaced_only_by_force(aitch):
    aitch("synth", "-o", "a.h5", "--rows", 5, "--bins", 4)
    assert "--rows was 5 and is now 6" in aitch.refusal("synth", "-o", "a.h5", "--rows", 6, "--bins", 4)
    aitch("synth", "-o", "a.h5", "--rows", 6, "--bins", 4, "--force")
    assert len(aitch.read("a.h5", "X")) == 6
