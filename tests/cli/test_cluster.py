import numpy as np
import pytest
import scipy.sparse as sp
from reference import METRICS, distances
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from support import histograms


def cluster(aitch, corpus, clusters, *options, metric="fisher", ranks=1):
    aitch(
        "cluster", corpus, "--metric", metric, "--clusters", clusters, "-o", "out.h5", "--force", *options, ranks=ranks
    )
    return aitch.summary("out.h5")


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix])
def test_no_single_swap_improves_a_small_input(aitch, metric, layout):
    counts, _ = histograms(80, 12, depth=30)
    summary = cluster(aitch, aitch.corpus(layout(counts)), 5, metric=metric)
    medoids, assignments, found = aitch.read("out.h5", "medoids", "assignments", "distances")
    matrix = distances(metric, counts, counts)
    assert (np.diff(medoids) > 0).all() and (assignments[medoids] == np.arange(5)).all()
    np.testing.assert_allclose(found, matrix[:, medoids].min(1), atol=2e-6)
    np.testing.assert_allclose(found, matrix[np.arange(80), medoids[assignments]], atol=2e-6)
    for slot in range(5):
        others = matrix[:, np.delete(medoids, slot)].min(1, keepdims=True)
        assert np.minimum(matrix, others).mean(0).min() >= summary["loss"] - 2e-5


def test_scores_match_their_definitions(aitch):
    counts, labels = histograms(300, 10, classes=5, depth=15)
    labels[:20] = -1
    summary = cluster(aitch, aitch.corpus(counts, labels=labels), 4, ranks=3)
    medoids, assignments = aitch.read("out.h5", "medoids", "assignments")
    assert summary["ari"] == pytest.approx(adjusted_rand_score(labels[20:], assignments[20:]))
    assert summary["nmi"] == pytest.approx(normalized_mutual_info_score(labels[20:], assignments[20:]))
    matrix = distances("fisher", counts, counts[medoids])
    near, second = np.sort(np.delete(matrix, medoids, 0)).T[:2]
    assert summary["silhouette"] == pytest.approx(np.mean(1 - near / second), abs=1e-5)
    spreads = np.array([matrix[assignments == each, each].mean() for each in range(4)])
    ratios = (spreads + spreads[:, None]) / (matrix[medoids] + np.diag(np.full(4, np.inf)))
    assert summary["davies_bouldin"] == pytest.approx(ratios.max(1).mean(), rel=1e-5)
    assert [each["size"] for each in summary["clusters"]] == np.bincount(assignments).tolist()


@pytest.mark.parametrize("algorithm", ["swap", "alternate"])
def test_two_distinct_rows_give_two_clusters_and_no_more(aitch, algorithm):
    corpus = aitch.corpus([[1, 2, 3]] * 5 + [[3, 2, 1]] * 5, feature_names=[b"low", b"middle", b"high"])
    summary = cluster(aitch, corpus, 2, "--algorithm", algorithm, ranks=3)
    assert summary["loss"] == 0 and [each["bin_names"] for each in summary["clusters"]] == [["high"], ["low"]]
    options = ["--metric", "fisher", "-o", "more.h5", "--algorithm", algorithm]
    assert "only 2 of the 10 rows are distinct" in aitch.refusal("cluster", corpus, "--clusters", 3, *options)
    assert "only 10 non-empty rows" in aitch.refusal("cluster", corpus, "--clusters", 11, *options)


@pytest.mark.parametrize("clusters", ["0", "5:3", "3-5", "2.5", "x", "5000"])
def test_a_bad_count_is_refused(aitch, clusters):
    assert "5:50" in aitch.refusal(
        "cluster", aitch.corpus(np.eye(9)), "--metric", "fisher", "--clusters", clusters, "-o", "out.h5"
    )


def test_a_small_distant_group_is_found_though_no_sample_holds_it(aitch):
    counts = np.zeros((100000, 8))
    counts[:, :7] = np.random.default_rng(0).normal(1000, 1, (100000, 7))
    counts[500:50000:2000] = [0, 0, 0, 0, 0, 0, 1, 99]
    assert sorted(each["size"] for each in cluster(aitch, aitch.corpus(counts), 2, ranks=2)["clusters"]) == [25, 99975]


def test_rows_closer_than_rounding_are_still_told_apart(aitch):
    counts, labels = histograms(200, 12, depth=3000)
    assert cluster(aitch, aitch.corpus(counts + 2e7, labels=labels), 4)["ari"] > 0.8


def test_a_range_finds_clear_clusters_and_doubts_noise(aitch):
    counts, _ = histograms(400, 40, classes=6)
    summary = cluster(aitch, aitch.corpus(counts), "2:10")
    assert summary["count"] == 6 and [trial["clusters"] for trial in summary["curve"]] == list(range(2, 11))
    assert summary["performance"]["warnings"] == []
    summary = cluster(aitch, aitch.corpus(np.random.default_rng(0).poisson(20, (60, 200))), "2:30")
    assert max(trial["silhouette"] for trial in summary["curve"]) < 0.1  # medoids would add a half at K = 30
    assert "is a rough choice" in summary["performance"]["warnings"][0]
    assert "end of the range" in cluster(aitch, aitch.corpus(counts), "2:5")["performance"]["warnings"][-1]


def test_restarts_keep_the_best_and_swaps_beat_alternation(aitch):
    counts, labels = histograms(600, 20, classes=12, depth=60)
    corpus = aitch.corpus(counts, labels=labels)
    summary = cluster(aitch, corpus, 12, "--algorithm", "alternate", "--restarts", 6)
    losses = [restart["loss"] for restart in summary["restarts"]]
    assert len(set(losses)) > 1 and summary["loss"] == min(losses) >= cluster(aitch, corpus, 12)["loss"]
    assert summary["restarts"][np.argmin(losses)]["ari"] == summary["ari"]


@pytest.mark.parametrize("options", [["sqrt-tfidf", "--components", 5], ["tfidf"], ["ilr"]])
def test_new_rows_are_treated_as_the_clustered_ones_were(aitch, options):
    counts, _ = histograms(200, 30, depth=25)
    aitch("cluster", aitch.corpus(counts), "--clusters", 4, "-o", "old.h5", "--metric", *options)
    some = aitch.corpus(sp.csr_matrix(counts[:30]), "some.h5")
    aitch("cluster", some, "--medoids", "old.h5", "-o", "new.h5", "--metric", *options, ranks=2)
    old, new = (aitch.read(name, "medoids", "assignments", "distances") for name in ("old.h5", "new.h5"))
    assert (old[0] == new[0]).all() and (old[1][:30] == new[1]).all()
    np.testing.assert_allclose(old[2][:30], new[2], atol=2e-6)
    assert options[0] in aitch.refusal("cluster", some, "--medoids", "old.h5", "--metric", "fisher", "-o", "x.h5")
    assert "bins" in aitch.refusal(
        "cluster", aitch.corpus(counts[:, :9], "few.h5"), "--medoids", "old.h5", "-o", "x.h5"
    )
