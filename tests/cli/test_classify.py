import h5py
import numpy as np
import pytest
import scipy.optimize
import scipy.sparse as sp
import scipy.special
from support import histograms, mapped

FISHER = ("--metric", "fisher")
KINDS = {
    "knn": ("--classifier", "knn"),
    "geodesic": ("--classifier", "geodesic"),
    "boost": ("--classifier", "boost"),
    "diffusion": ("--classifier", "diffusion"),
    "landmarks": ("--classifier", "diffusion", "--landmarks", 60),
}


def fit_and_save(aitch, counts, labels, *options):
    """Trains on all rows, and returns the scores of those rows."""
    data = aitch.corpus(counts, labels=labels)
    aitch("classify", data, *FISHER, *options, "--save", "saved.h5", "-o", "p.h5")
    return aitch.read("p.h5", "scores")


@pytest.mark.parametrize("kind", KINDS)
def test_same_bits_on_any_ranks_and_from_a_saved_classifier(aitch, kind):
    counts, labels = histograms(2900, 24, classes=3, depth=8)
    counts[[0, 1500]] = 0
    labels[1000:1200] = -1
    sparse = kind in ("geodesic", "landmarks", "knn")
    data = aitch.corpus(sp.csr_matrix(counts) if sparse else counts, labels=labels)
    for ranks in (1, 2, 3):
        save = ("--save", "saved.h5") if ranks == 2 else ()
        aitch("classify", data, *FISHER, *KINDS[kind], "--holdout", 0.1, *save, "-o", f"{ranks}.h5", ranks=ranks)
    aitch("classify", data, "--trained", "saved.h5", "-o", "again.h5", ranks=3)
    found, scores, held = aitch.read("1.h5", "labels", "scores", "holdout_rows")
    for name in ("2.h5", "3.h5", "again.h5"):
        assert aitch.read(name, "scores").tobytes() == scores.tobytes()
        assert np.array_equal(aitch.read(name, "labels"), found)

    assert np.flatnonzero(found < 0).tolist() == np.flatnonzero(np.isnan(scores).any(1)).tolist() == [0, 1500]
    assert 230 < len(held) < 350
    held = held[labels[held] >= 0]
    truth, guess = labels[held], found[held]
    f1 = [2 * np.sum((truth == c) & (guess == c)) / (np.sum(truth == c) + np.sum(guess == c)) for c in range(3)]
    summary = aitch.summary("1.h5")
    assert summary["accuracy"]["mean"] == pytest.approx(np.mean(truth == guess))
    assert summary["accuracy"]["mean"] > 0.7  # chance is a third
    assert summary["macro_f1"] == pytest.approx(np.mean(f1))

    other_layout = aitch.corpus(counts if sparse else sp.csr_matrix(counts), name="other.h5")
    aitch("classify", other_layout, "--trained", "saved.h5", "-o", "other-layout.h5")
    assert np.mean(aitch.read("other-layout.h5", "labels") == found) > 0.99


@pytest.mark.parametrize("kind", ["geodesic", "boost"])
def test_linear_classifiers_reach_the_minimum_that_scipy_finds(aitch, kind):
    counts, labels = histograms(300, 6, classes=3, depth=10)
    scores = fit_and_save(aitch, counts, labels, "--classifier", kind, "--penalty", 0.5)
    x, rows = mapped(counts), np.arange(len(labels))

    def margins(weights):
        lengths = np.linalg.norm(weights, axis=0)
        return lengths * np.arcsin(x @ weights / lengths) if kind == "geodesic" else x @ weights

    def objective(flat):
        z = margins(flat.reshape(6, 3))
        leads = np.exp(z - z[rows, labels, None]).sum(1)
        return np.sum(np.log(leads) if kind == "geodesic" else leads - 1) + 0.25 * flat @ flat

    weights = aitch.read("saved.h5", "weights").astype(float)
    best = scipy.optimize.minimize(objective, np.random.default_rng(0).normal(size=18))
    assert objective(weights.ravel()) == pytest.approx(best.fun, rel=2e-3)
    assert np.allclose(scores, scipy.special.softmax((2 if kind == "boost" else 1) * margins(weights), 1), atol=1e-5)


def test_diffusion_closes_the_duality_gap_of_its_support_vector_machines(aitch):
    counts, labels = histograms(300, 12, classes=3, depth=20)
    scores = fit_and_save(aitch, counts, labels, *KINDS["diffusion"], "--penalty", 0.5, "--diffusion-time", 0.3)
    support, coefficients = aitch.read("saved.h5", "X", "coefficients")

    def kernel(a, b):
        return np.exp(-(np.arccos(np.minimum(a @ b.T, 1)) ** 2) / 0.3)

    assert np.allclose(scores, kernel(mapped(counts), support) @ coefficients, atol=5e-3)
    squares = np.sum(coefficients * (kernel(support, support) @ coefficients))
    hinge = np.maximum(0, 1 - np.where(labels[:, None] == np.arange(3), scores, -scores)).sum()
    assert np.abs(coefficients).max() <= 2
    assert squares / 2 + 2 * hinge == pytest.approx(np.abs(coefficients).sum() - squares / 2, rel=0.02)


@pytest.mark.parametrize("kind", ["diffusion", "landmarks"])
def test_diffusion_finds_boundaries_that_no_great_sphere_gives(aitch, kind):
    shares = np.random.default_rng(1).dirichlet([3, 3, 3], 1500)
    data = aitch.corpus(shares, labels=((shares[:, 0] * 8).astype("i4") % 2))
    for name in (kind, "geodesic"):
        aitch("classify", data, *FISHER, *KINDS[name], "--holdout", 0.3, "-o", f"{name}.h5")
    assert aitch.summary("geodesic.h5")["accuracy"]["mean"] < 0.65
    assert aitch.summary(f"{kind}.h5")["accuracy"]["mean"] > 0.9


def test_knn_scores_are_shares_of_the_vote_under_any_metric(aitch):
    counts, labels = histograms(230, 20, depth=3000)
    data, queries = aitch.corpus(counts[:200], labels=labels[:200]), aitch.corpus(counts[200:], name="q.h5")
    aitch("classify", data, "--metric", "tv", "--classifier", "knn", "-k", 25, "--queries", queries, "-o", "p.h5")
    shares = counts / counts.sum(1, keepdims=True)
    nearest = np.abs(shares[200:, None] - shares[:200]).sum(2).argsort(1)[:, :25]
    assert np.allclose(aitch.read("p.h5", "scores"), np.eye(4)[labels[nearest]].mean(1))


def test_held_out_labels_take_no_part(aitch):
    counts, labels = histograms(300, 12, depth=20)
    aitch("classify", aitch.corpus(counts, labels=labels), *FISHER, "--holdout", 0.3, "-o", "a.h5")
    held, validation = aitch.read("a.h5", "holdout_rows", "validation_rows")
    assert not set(held) & set(validation)
    labels[held] = 0
    aitch("classify", aitch.corpus(counts, labels=labels), *FISHER, "--holdout", 0.3, "-o", "b.h5")
    assert np.array_equal(aitch.read("a.h5", "scores"), aitch.read("b.h5", "scores"))


def test_query_classes_are_matched_by_name(aitch):
    counts, labels = histograms(300, 30, classes=3, depth=2000)
    names = np.array([b"ant", b"bee", b"cow"])
    data = aitch.corpus(counts[:200], labels=labels[:200], class_names=names)
    queries = aitch.corpus(counts[200:], name="q.h5", labels=2 - labels[200:], class_names=[b"elk", b"bee", b"ant"])
    assert "'elk'" in aitch("classify", data, *FISHER, "--queries", queries, "-o", "p.h5").stderr
    assert aitch.summary("p.h5")["accuracy"]["mean"] == pytest.approx(np.mean(labels[200:] != 2))
    assert aitch.read("p.h5", "class_names").tolist() == names.tolist()


@pytest.mark.parametrize("kind", ["geodesic", "boost", "diffusion"])
def test_two_rows_on_three_ranks(aitch, kind):
    data = aitch.corpus(np.array([[5, 0, 1], [0, 5, 1]]), labels=[0, 1])
    aitch("classify", data, *FISHER, *KINDS[kind], "--queries", data, "--save", "s.h5", "-o", "p.h5", ranks=3)
    assert aitch.read("p.h5", "labels").tolist() == [0, 1]


def test_a_projection_is_saved_with_the_classifier(aitch):
    counts, labels = histograms(200, 30)
    scores = fit_and_save(aitch, sp.csr_matrix(counts), labels, *KINDS["diffusion"], "--components", 5)
    aitch(
        "classify", aitch.corpus(sp.csr_matrix(counts[:20]), name="new.h5"), "--trained", "saved.h5", "-o", "new-p.h5"
    )
    assert np.array_equal(aitch.read("new-p.h5", "scores"), scores[:20])


def test_refusals(aitch):
    counts, labels = histograms(40, 8)
    data, out = aitch.corpus(counts, labels=labels), ("-o", "p.h5")
    held = (*FISHER, "--holdout", 0.2, *out)
    assert "--queries and --holdout" in aitch.refusal("classify", data, *FISHER, *out)
    assert "no labels" in aitch.refusal("classify", aitch.corpus(counts, name="bare.h5"), *held)
    assert "fewer than two" in aitch.refusal("classify", aitch.corpus(counts, name="one.h5", labels=0 * labels), *held)
    assert "not one" in aitch.refusal("classify", data, "--metric", "tv", "--holdout", 0.2, *out)
    assert "--landmarks does not apply" in aitch.refusal("classify", data, *held, "--landmarks", 5)

    aitch("classify", data, *FISHER, "--save", "saved.h5", "-o", "first.h5")
    assert "classifier" in aitch.refusal("classify", data, "--trained", "first.h5", *out)
    assert "bins" in aitch.refusal("classify", aitch.corpus(counts[:, :5], name="n.h5"), "--trained", "saved.h5", *out)
    with h5py.File(aitch.folder / "saved.h5", "r+") as file:
        file["weights"][0, 0] = np.nan
    assert "damaged" in aitch.refusal("classify", data, "--trained", "saved.h5", *out, ranks=2)
    assert not (aitch.folder / "p.h5").exists()
