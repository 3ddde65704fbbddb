import json

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from support import histograms, mapped

FIXED = ["fisher", "cosine", "tfidf", "sqrt-tfidf", "hellinger", "euclidean", "tv", "chi2", "js", "ilr"]


def compare(aitch, *arguments, output="out", ranks=1):
    done = aitch("compare", *arguments, "-o", output, ranks=ranks)
    comparison = json.loads((aitch.folder / output / "summary.json").read_text())["comparison"]
    return comparison, {metric["name"]: metric for metric in comparison["metrics"]}, done


def write_model(aitch, name, bins, alpha=1.0, **datasets):
    with h5py.File(aitch.folder / name, "w") as file:
        file.update({"alpha": np.full(bins, alpha), "lambda": np.full(bins, 1 / bins), **datasets})
    return name


def vote_outcomes(distances, labels):
    np.fill_diagonal(distances, np.inf)
    votes = labels[np.argsort(distances, axis=1, kind="stable")[:, :7]].tolist()
    return np.array([max(row, key=row.count) for row in votes]) == labels


def test_accuracies_equal_numpy(aitch):
    counts, labels = histograms(240, 60, classes=6, depth=14)
    counts = counts * np.random.default_rng(0).uniform(0.9, 1.1, counts.shape)  # no ties
    _, metrics, done = compare(aitch, aitch.corpus(counts, labels=labels), "--components", 8)
    assert list(metrics) == [*FIXED, "learned", "fisher --components 8", "learned --components 8", "log1p-pca50"]
    assert all(name in done.stdout for name in metrics) and "all 240 rows" in done.stdout

    shares = counts / counts.sum(1, keepdims=True)
    learned = mapped(counts, *aitch.read("out/model.h5", "alpha", "lambda"))
    denoised = mapped(counts) @ np.linalg.svd(mapped(counts))[2][:8].T
    fisher = vote_outcomes(cdist(mapped(counts), mapped(counts)), labels)
    for name, points, distance, tolerance in [
        ("fisher", mapped(counts), "euclidean", 0),
        ("learned", learned, "euclidean", 0),
        ("cosine", shares, "cosine", 0),
        ("tv", shares, "cityblock", 0.005),  # rows with no bin in common tie
        ("js", shares, "jensenshannon", 0.005),
        ("fisher --components 8", denoised - denoised.mean(0), "cosine", 0.005),
        ("log1p-pca50", PCA(50, svd_solver="full").fit_transform(np.log1p(1e4 * shares)), "cosine", 0.005),
    ]:
        outcomes = vote_outcomes(cdist(points, points, distance), labels).astype(float)
        for key, values in (("accuracy", outcomes), ("accuracy_gain", outcomes - fisher)):
            expected = {"mean": values.mean(), "error": values.std(ddof=1) / np.sqrt(240)}
            assert metrics[name][key] == pytest.approx(expected, abs=tolerance + 1e-6), name
    assert 0.4 < fisher.mean() < 0.95


def test_cluster_scores_are_near_those_of_cluster(aitch):
    counts, labels = histograms(400, 40, depth=25)
    corpus = aitch.corpus(counts, labels=labels)
    comparison, metrics, _ = compare(aitch, corpus, "-m", write_model(aitch, "m.h5", 40), "--metric", "fisher")
    aitch("cluster", corpus, "--metric", "fisher", "--clusters", 4, "-o", "clusters.h5")
    ari = metrics["fisher"]["ari"]
    assert comparison["clusters"] == 4 and 0.005 < ari["error"] < 0.06
    assert abs(adjusted_rand_score(labels, aitch.read("clusters.h5", "assignments")) - ari["mean"]) < 4 * ari["error"]
    assert metrics["m.h5"] == metrics["fisher"] | {"name": "m.h5", "group": "model"}


@pytest.mark.parametrize("sparse", [False, True])
def test_same_bits_on_any_ranks_with_few_labels(aitch, sparse):
    counts, labels = histograms(700, 30, depth=20)
    counts[5], labels[101:] = 0, -1
    corpus = aitch.corpus(sp.csr_matrix(counts) if sparse else counts, labels=labels)
    models = ["-m", write_model(aitch, "a.h5", 30, 0.7), "-m", write_model(aitch, "b.h5", 30, 1.3)]
    one, three = (compare(aitch, corpus, *models, "--sample", 150, output=f"r{n}", ranks=n)[0] for n in (1, 3))
    assert one == three and (one["rows"], one["labelled_rows"]) == (150, 100)
    assert "b.h5 --components 30" in [metric["name"] for metric in one["metrics"]]


def test_single_cell_recipe_agrees_alike_dense_and_sparse(aitch):
    counts = histograms(200, 160, depth=60)[0]
    counts[:, ::7] = 0
    agreements = [
        compare(aitch, aitch.corpus(rows, f"{name}.h5"), output=name)[1]["log1p-pca50"]["agreement"]["mean"]
        for name, rows in (("dense", counts), ("sparse", sp.csr_matrix(counts)))
    ]
    assert agreements[0] > 0.05 and agreements[1] == pytest.approx(agreements[0], abs=0.002)


def test_noise_has_no_agreement_even_when_denoised(aitch):
    corpus = aitch.corpus(np.random.default_rng(0).gamma(100, size=(80, 600)))
    _, metrics, done = compare(aitch, corpus, "--metric", "cosine")
    assert "accuracy" not in metrics["fisher"] and "--labels" in done.stdout
    assert all(abs(metric["agreement"]["mean"]) < 0.03 for metric in metrics.values())


def test_tiny_and_equal_rows(aitch):
    _, metrics, _ = compare(aitch, aitch.corpus(np.array([[1, 2, 3], [3, 2, 1], [1, 1, 1]])), ranks=5)
    assert metrics["fisher"] == {"name": "fisher", "group": "fixed"}
    corpus = aitch.corpus(np.ones((30, 4)), "equal.h5", labels=np.arange(30) % 2)
    _, metrics, done = compare(aitch, corpus, "--components", 64, output="equal", ranks=2)
    assert "accuracy" in metrics["js"] and "ari" not in metrics["js"] and done.stderr.count("capped") == 1


def test_other_results_are_kept(aitch):
    corpus = aitch.corpus(histograms(40, 10)[0])
    aitch("run", corpus, "--clusters", 2, "-o", "run")
    assert "--force" in aitch.refusal("compare", corpus, "-o", "run")
    first = compare(aitch, corpus)[0]
    assert compare(aitch, corpus)[0] == first
    assert "--seed was 0" in aitch.refusal("compare", corpus, "--seed", 1, "-o", "out", ranks=2)
    assert "--force" in aitch.refusal("run", corpus, "-o", "out")
    assert compare(aitch, corpus, "--seed", 1, "--force")[0] != first
    models = ["-m", write_model(aitch, "a.h5", 10), "-m", write_model(aitch, "b.h5", 11)]
    assert "other bins" in aitch.refusal("compare", corpus, *models, "-o", "new")
    assert "--sample" in aitch.refusal("compare", corpus, "--sample", 40, "--memory", "8K", "-o", "new")
