import csv
import shutil

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from faults import contents
from scipy.stats import kstest
from support import ROOT, histograms, mapped
from test_atlas import documents

FISHER = ("--metric", "fisher")


def angles(queries, corpus):
    return np.arccos(np.clip(mapped(queries) @ mapped(corpus).T, -1, 1))


def wide_rows(rows):
    """Many bins and few dimensions, so that an index screens by sketches."""
    return np.random.default_rng(0).poisson(np.repeat(histograms(rows, 20, 40, 3000)[0], 15, axis=1))


def names(prefix, count):
    return np.array([f"{prefix}{number}" for number in range(count)], "S")


@pytest.mark.parametrize(
    ("kind", "search"),
    [("dense", "exact"), ("dense", "cells"), ("wide", "cells"), ("sparse", "exact"), ("sparse", "centroids")],
)
def test_an_index_needs_no_other_file_and_reaches_its_recall(aitch, kind, search):
    counts = {"sparse": documents(4400, 1000, 30)[0], "dense": histograms(4400, 20, 40)[0], "wide": wide_rows(4400)}[
        kind
    ]
    corpus, queries = counts[:4000], counts[4000:]
    aitch("index", aitch.corpus(corpus), *FISHER, "--search", search, "-o", "one.h5")
    aitch("index", "corpus.h5", *FISHER, "--search", search, "-o", "three.h5", ranks=3)
    assert contents(aitch.folder / "one.h5") == contents(aitch.folder / "three.h5")
    assert (aitch.summary("one.h5")["cells"] > 0) == (search != "exact")
    (aitch.folder / "corpus.h5").unlink()

    aitch("query", "three.h5", aitch.corpus(queries, "new.h5"), "-o", "answers.h5")
    indices, distances, novelty = aitch.read("answers.h5", "indices", "distances", "novelty")
    truth = angles(queries, corpus)
    assert distances == pytest.approx(np.take_along_axis(truth, indices, 1), abs=1e-5)
    assert np.mean(distances <= np.sort(truth)[:, 9:10] + 1e-5) >= (1 if search == "exact" else 0.94)
    assert kstest(novelty, "uniform").statistic < 0.1

    aitch("query", "one.h5", "new.h5", "-o", "two.h5", ranks=2)
    assert contents(aitch.folder / "two.h5") == contents(aitch.folder / "answers.h5")
    aitch("query", "one.h5", aitch.corpus(queries[7:8], "single.h5"), "-o", "single-answer.h5", threads=3)
    for alone, among in zip(aitch.read("single-answer.h5", "indices", "novelty"), (indices, novelty), strict=True):
        assert (alone[0] == among[7]).all()
    aitch("query", "one.h5", "new.h5", "-k", 200, "-o", "long.h5")
    assert aitch.read("long.h5", "distances") == pytest.approx(np.sort(truth)[:, :200], abs=1e-5)


@pytest.mark.parametrize("metric", ["fisher", "braycurtis", "aitchison"])
def test_an_index_with_copies_and_empty_rows_answers_as_knn_does(aitch, metric):
    counts = histograms(330, 12)[0]
    counts[100:160], counts[[5, 301]] = counts[310], 0
    corpus, queries = aitch.corpus(counts[:300]), aitch.corpus(sp.csr_matrix(counts[300:]), "new.h5")
    aitch("index", corpus, "--metric", metric, "-o", "index.h5", ranks=2)
    aitch("query", "index.h5", queries, "-o", "answers.h5")
    aitch("knn", corpus, "--metric", metric, "--queries", queries, "-o", "knn.h5")
    assert (aitch.read("answers.h5", "indices") == aitch.read("knn.h5", "indices")).all()


@pytest.mark.parametrize(("kind", "search"), [("dense", "auto"), ("dense", "cells"), ("sparse", "auto")])
def test_an_atlas_hands_on_its_labels_clusters_and_places(aitch, kind, search):
    counts, labels = histograms(3000, 40, classes=6) if kind == "dense" else documents(3000)
    known = np.flatnonzero(labels[:2400] < 5)
    aitch("atlas", aitch.corpus(counts[known], labels=labels[known]), *FISHER, "--search", search, "-o", "atlas")
    aitch("query", "atlas", aitch.corpus(counts[2400:], "new.h5"), "-o", "answers.h5", ranks=2)
    given, novelty, confidence, clusters, places = aitch.read(
        "answers.h5", "labels", "novelty", "confidence", "clusters", "map"
    )
    truth, familiar = labels[2400:], labels[2400:] < 5
    assert ((given == -1) == (novelty > 0.99)).all()
    assert np.mean(aitch.read("answers.h5", "class_names").astype(int)[given[familiar]] == truth[familiar]) > 0.95
    assert confidence[familiar].mean() > 0.9
    assert kstest(novelty[familiar], "uniform").statistic < 0.12 and np.median(novelty[~familiar]) > 0.9

    assignments, saved_places = aitch.read("atlas/clusters.h5", "assignments"), aitch.read("atlas/map.h5", "X")
    closest = np.linalg.norm(places[:, None] - saved_places, axis=2).argmin(1)
    assert np.mean((labels[known][closest] == truth)[familiar]) > 0.95
    assert np.mean((assignments[closest] == clusters)[familiar]) > 0.95

    aitch("query", "atlas", "corpus.h5", "-o", "own.h5")
    indices, distances, clusters, places = aitch.read("own.h5", "indices", "distances", "clusters", "map")
    assert (indices[:, 0] == np.arange(len(known))).all() and (distances[:, 0] == 0).all()
    assert (clusters == assignments).all() and (places == saved_places).all()
    assert np.mean(distances[:, 1:] <= aitch.read("atlas/graph.h5", "distances")[:, 13:14] + 1e-4) > 0.95


def test_new_labels_and_clusters_reach_the_queries(aitch):
    counts, labels = histograms(300, 10)
    aitch("atlas", aitch.corpus(counts), "-o", "atlas")
    aitch("atlas", aitch.corpus(counts, labels=labels), "--clusters", 7, "--force", "-o", "atlas")
    aitch("query", "atlas", "corpus.h5", "-o", "answers.h5")
    assert aitch.read("answers.h5", "clusters").max() == 6 and aitch.read("answers.h5", "labels").max() == 3


@pytest.mark.parametrize("command", ["index", "atlas"])
def test_bins_are_matched_by_name_and_a_stranger_is_unknown(aitch, command):
    counts, labels = histograms(210, 12)
    counts[:, 11] = 0
    bins = names("bin", 12)
    aitch.corpus(counts[:200], labels=labels[:200], feature_names=bins, sample_names=names("=old", 200))
    aitch(command, "corpus.h5", *FISHER, "-o", "saved")
    counts[209] = np.arange(12) == 11
    aitch.corpus(counts[200:], "new.h5", feature_names=bins, sample_names=names("new", 10))
    assert "no bin in common" in aitch("query", "saved", "new.h5", "-o", "answers.h5").stderr
    assert aitch.read("answers.h5", "labels")[9] == -1 and aitch.read("answers.h5", "novelty")[9] == 1

    aitch.corpus(counts[200:, ::-1], "turned.h5", feature_names=bins[::-1], sample_names=names("new", 10))
    assert "--align-bins" in aitch.refusal("query", "saved", "turned.h5", "-o", "turned-answers.h5")
    aitch("query", "saved", "turned.h5", "--align-bins", "-o", "turned-answers.h5")
    assert contents(aitch.folder / "turned-answers.h5") == contents(aitch.folder / "answers.h5")
    aitch.corpus([[0, 5]], "foreign.h5", feature_names=[b"bin3", b"other"])
    assert (
        "no bin in common" in aitch("query", "saved", "foreign.h5", "--align-bins", "-o", "foreign-answers.h5").stderr
    )
    assert aitch.read("foreign-answers.h5", "labels")[0] == -1

    aitch("export", "answers.h5", "-o", "answers.csv")
    table = list(csv.DictReader((aitch.folder / "answers.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [line["sample"] for line in table] == [f"new{number}" for number in range(10)]
    assert table[9]["label"] == "unknown" and ("cluster" in table[0]) == (command == "atlas")
    assert table[0]["neighbor_1"] == f"'=old{aitch.read('answers.h5', 'indices')[0, 0]}"


def test_a_damaged_index_is_refused(aitch):
    aitch("index", aitch.corpus(wide_rows(3000)), *FISHER, "--search", "cells", "-o", "index.h5")
    whole = (aitch.folder / "index.h5").read_bytes()
    (aitch.folder / "bad.h5").write_bytes(whole[: len(whole) * 3 // 4])
    assert "damaged" in aitch.refusal("query", "bad.h5", "corpus.h5", "-o", "answers.h5", ranks=2)
    for dataset in ("entries", "entry_ends", "sketches", "head/cells", "head/cell_starts", "alpha"):
        shutil.copy(aitch.folder / "index.h5", aitch.folder / "bad.h5")
        with h5py.File(aitch.folder / "bad.h5", "r+") as file:
            middle = len(file[dataset]) // 2
            file[dataset][middle] = (int(file[dataset][middle]) + 1) % 256
        assert "damaged" in aitch.refusal("query", "bad.h5", "corpus.h5", "-o", "answers.h5", threads=2), dataset
    assert "index" in aitch.refusal("query", "corpus.h5", "corpus.h5", "-o", "answers.h5")
    assert "no index.h5" in aitch.refusal("query", ROOT / "docs", "corpus.h5", "-o", "answers.h5")
    assert not (aitch.folder / "answers.h5").exists()
