import numpy as np
import pytest
import scipy.sparse as sp
from reference import METRICS, angles, distances
from support import histograms, mapped

SEARCHES = ["exact", "cells", "lsh", "charikar"]


def knn(aitch, corpus, *options, metric="fisher", ranks=1):
    done = aitch("knn", corpus, "--metric", metric, "-o", "out.h5", "--force", *options, ranks=ranks)
    return (*aitch.read("out.h5", "indices", "distances"), done)


def recall(points, found, rows):
    matrix = angles(points[rows], points)
    matrix[np.arange(len(rows)), rows] = np.inf
    limit = np.sort(matrix)[:, found.shape[1] - 1, None]
    return np.mean(np.take_along_axis(matrix, found[rows], 1) <= limit + 2e-6)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix])
def test_every_metric_matches_its_definition(aitch, metric, layout):
    counts, _ = histograms(90, 21, depth=40)
    corpus, queries = aitch.corpus(layout(counts[:70])), aitch.corpus(counts[70:], "queries.h5")
    indices, found, _ = knn(aitch, corpus, "--queries", queries, "-k", 4, metric=metric)
    expected = distances(metric, counts[70:], counts[:70])
    np.testing.assert_allclose(found, np.sort(expected)[:, :4], atol=2e-6)
    np.testing.assert_allclose(found, np.take_along_axis(expected, indices, 1), atol=2e-6)
    assert (indices.dtype, found.dtype) == ("i8", "f4")


@pytest.mark.parametrize("search", SEARCHES)
def test_groups_of_equal_rows_smaller_than_k(aitch, search):
    indices, found, _ = knn(
        aitch, aitch.corpus(np.repeat(np.eye(10), 100, axis=0)), "-k", 200, "--search", search, ranks=2
    )
    assert (np.diff(np.sort(np.c_[np.arange(1000), indices])) > 0).all() and indices.min() == 0
    assert (found[:, :99] == 0).all()
    np.testing.assert_allclose(found[:, 99:], np.pi / 2, atol=2e-6)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_row_is_not_its_own_neighbour_but_its_copy_is(aitch, search):
    indices, found, _ = knn(aitch, aitch.corpus([[1, 2], [1, 2], [5, 1]]), "-k", 1, "--search", search, ranks=5)
    assert indices[:2].ravel().tolist() == [1, 0] and found[0] == 0 and indices[2] in (0, 1)


def test_one_query_on_four_ranks(aitch):
    indices, _, _ = knn(
        aitch, aitch.corpus([[1, 2], [1, 3], [5, 1]]), "--queries", aitch.corpus([[4, 1]], "q.h5"), "-k", 3, ranks=4
    )
    assert indices.tolist() == [[2, 0, 1]]


@pytest.mark.parametrize("search", ["auto", "cells", "lsh"])
def test_rows_that_no_hash_separates_still_meet_the_recall(aitch, search):
    random = np.random.default_rng(0)
    counts = (1 + random.random(200)) * (1 + 0.05 * random.normal(size=(20000, 200)))
    indices, _, done = knn(aitch, aitch.corpus(counts.astype("f4")), "--search", search, ranks=2)
    assert recall(mapped(counts), indices, np.arange(300)) >= 0.94
    assert f"by {aitch.summary('out.h5')['search']} search" in done.stdout


@pytest.mark.parametrize("search", ["cells", "lsh"])
@pytest.mark.parametrize("asked", [0.9, 0.99])
def test_the_recall_is_met_and_the_printed_one_is_honest(aitch, search, asked):
    aitch("synth", "-o", "corpus.h5", "--rows", 12000, "--bins", 60)
    indices, _, _ = knn(aitch, "corpus.h5", "--search", search, "--recall", asked)
    true, summary = (
        recall(mapped(aitch.read("corpus.h5", "X")), indices, np.arange(0, 12000, 10)),
        aitch.summary("out.h5"),
    )
    assert summary["search"] == search and true >= asked - 0.01
    assert abs(summary["recall"]["measured"] - true) <= 4 * summary["recall"]["error"] + 0.005


@pytest.mark.parametrize("search", ["exact", "cells"])
def test_masses_of_duplicates_are_set_aside(aitch, search):
    counts, _ = histograms(300, 6)
    counts = np.vstack([counts, np.tile([9, 0, 0, 0, 0, 1], (200000, 1))])
    indices, found, _ = knn(aitch, aitch.corpus(counts), "-k", 3, "--search", search, ranks=3)
    assert indices[300].tolist() == [301, 302, 303] and (indices[304:] == [300, 301, 302]).all()
    assert (found[300:] == 0).all()


def test_empty_rows_keep_the_numbering(aitch):
    counts, labels = histograms(100, 8)
    counts[57] = 0
    corpus = aitch.corpus(counts, labels=labels)
    indices, found, done = knn(aitch, corpus, "-k", 2, ranks=3)
    assert "row 57" in done.stderr and aitch.read("out.h5", "empty_rows").tolist() == [57]
    assert (indices[57] == -1).all() and np.isnan(found[57]).all() and 57 not in indices
    np.testing.assert_allclose(found[99], distances("fisher", counts[99:], counts[indices[99]])[0], atol=2e-6)
    assert "row 57" in aitch.refusal("knn", corpus, "--metric", "fisher", "-o", "x.h5", "--empty-rows", "error")


@pytest.mark.parametrize(("value", "word"), [(-1, "negative"), (np.nan, "NaN"), (np.inf, "infinite")])
def test_a_bad_value_on_the_last_rank_gives_one_message(aitch, value, word):
    counts = np.ones((100, 5))
    counts[57, 3] = value
    message = aitch.refusal("knn", aitch.corpus(counts), "--metric", "fisher", "-o", "out.h5", ranks=2)
    assert "row 57, bin 3" in message and word in message
    assert not (aitch.folder / "out.h5").exists()


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((3, 4), ["-k", 3], "3 non-empty rows give at most 2"),
        ((0, 4), [], "0 rows"),
        ((20, 1), [], "1 bins"),
        ((20, 4), ["--recall", 2], "--recall"),
        ((20, 4), ["--epsilon", 1], "charikar"),
        ((20, 4), ["--memory", "1M"], "needs about"),
    ],
)
def test_refusals_give_the_numbers(aitch, shape, options, words):
    assert words in aitch.refusal("knn", aitch.corpus(np.ones(shape)), "--metric", "fisher", "-o", "out.h5", *options)


def test_metrics_that_are_not_angles_have_exact_search_only(aitch):
    for options in (["--search", "cells"], ["--components", 2]):
        assert "angle" in aitch.refusal(
            "knn", aitch.corpus(np.ones((20, 4))), "--metric", "tv", "-o", "out.h5", *options
        )


def test_hubs_are_reported(aitch):
    counts = np.vstack([np.eye(300) * 50 + 1, np.ones((3, 300)) + np.eye(3, 300)])
    assert "hubs hold" in knn(aitch, aitch.corpus(counts), "-k", 3)[2].stderr


def test_accuracy_matches_classes_by_name(aitch):
    counts, labels = histograms(200, 30)
    names = np.array([b"a", b"b", b"c", b"d"])
    corpus = aitch.corpus(counts[:150], labels=labels[:150], class_names=names)
    knn(
        aitch, corpus, "--queries", aitch.corpus(counts[150:], "q.h5", labels=3 - labels[150:], class_names=names[::-1])
    )
    assert aitch.summary("out.h5")["accuracy"]["mean"] == 1


def test_components_are_the_top_singular_directions(aitch):
    counts, _ = histograms(300, 40, classes=6)
    indices, found, _ = knn(aitch, aitch.corpus(counts), "--components", 6, ranks=2)
    basis, mean = aitch.read("out.h5", "projection/basis", "projection/mean")
    points = mapped(counts)
    np.testing.assert_allclose(np.abs(np.linalg.svd(points)[2][:6] @ basis), np.eye(6), atol=1e-3)
    np.testing.assert_allclose(mean, (points @ basis).mean(0), atol=1e-5)
    denoised = points @ basis - mean
    denoised /= np.linalg.norm(denoised, axis=1, keepdims=True)
    np.testing.assert_allclose(found, np.take_along_axis(angles(denoised, denoised), indices, 1), atol=2e-6)
