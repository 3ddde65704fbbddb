import csv
import re

import numpy as np
import pytest
import scipy.sparse as sp
from faults import contents
from scipy.sparse.csgraph import connected_components
from support import histograms, mapped
from test_atlas import documents
from test_query import FISHER, angles


def pairs_in(aitch, name, columns):
    distances, indices, offsets = aitch.read(name, "distances", "indices", "indptr")
    return sp.csr_matrix((distances + 1, indices, offsets), (len(offsets) - 1, columns)).toarray() - 1


@pytest.mark.parametrize("search", ["exact", "cells"])
def test_pairs_and_groups_match_brute_force_on_any_ranks(aitch, search):
    counts = histograms(1500, 8, classes=20)[0]
    counts[200:320] = counts[0]
    options = ["knn", aitch.corpus(np.insert(counts, 0, 0, axis=0)), *FISHER, "--within", 0.12, "--search", search]
    aitch(*options, "-o", "one.h5")
    aitch(*options, "-o", "three.h5", ranks=3)
    assert contents(aitch.folder / "one.h5") == contents(aitch.folder / "three.h5")
    found, truth = pairs_in(aitch, "one.h5", 1501)[1:, 1:], angles(counts, counts) + 9 * np.eye(1500)
    assert (found == found.T).all() and found[found >= 0] == pytest.approx(truth[found >= 0], abs=1e-5)
    assert found.max() <= 0.12001 and np.mean(found[truth < 0.1199] >= 0) >= (1 if search == "exact" else 0.95)
    pieces = connected_components(found >= 0)[1]
    assert list(aitch.read("one.h5", "groups")) == [-1, *np.unique(pieces, return_index=True)[1][pieces] + 1]


def test_a_long_chain_is_one_group(aitch):
    turn = np.random.default_rng(0).permutation(np.linspace(0.1, 1.4, 2000))
    aitch(
        "knn", aitch.corpus(np.c_[np.cos(turn), np.sin(turn)] ** 2), *FISHER, "--within", 0.001, "-o", "out.h5", ranks=2
    )
    assert (aitch.read("out.h5", "groups") == 0).all() and aitch.summary("out.h5")["pairs"] == 1999


def test_near_copies_of_documents_are_found_and_exported(aitch):
    counts = documents(3000, 1000, 30)[0]
    changed = counts[:100].toarray()
    changed[:, -2:] += 1
    corpus = aitch.corpus(counts, sample_names=np.array([f"text{number}" for number in range(3000)], "S"))
    options = ["--queries", aitch.corpus(changed, "new.h5"), "--within", 0.4, "--search", "centroids"]
    aitch("knn", corpus, *FISHER, *options, "-o", "out.h5")
    assert np.mean(pairs_in(aitch, "out.h5", 3000).diagonal() >= 0) >= 0.95
    aitch("export", "out.h5", "-o", "out.csv")
    table = list(csv.DictReader((aitch.folder / "out.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [line["neighbor"] for line in table] == [f"text{row}" for row in aitch.read("out.h5", "indices")]


def test_too_wide_an_angle_is_refused_with_the_estimate(aitch):
    message = aitch.refusal("knn", aitch.corpus(histograms(8000, 8)[0]), *FISHER, "--within", 1.5, "-o", "out.h5")
    assert int(re.search(r"about (\d+) pairs", message)[1]) == pytest.approx(8000**2, rel=0.05)


@pytest.mark.parametrize("search", ["exact", "cells"])
def test_long_lists_match_sorting(aitch, search):
    counts = histograms(2500, 8, classes=30, depth=40)[0]
    aitch("knn", aitch.corpus(counts), *FISHER, "-k", 300, "--search", search, "-o", "out.h5", ranks=2)
    indices, distances = aitch.read("out.h5", "indices", "distances")
    cosines = mapped(counts) @ mapped(counts).T - 9 * np.eye(2500)
    assert (np.diff(np.sort(indices)) > 0).all() and (np.diff(distances) >= 0).all()
    assert np.mean(np.cos(distances) >= np.sort(cosines)[:, -300, None] - 1e-6) >= (1 if search == "exact" else 0.94)
