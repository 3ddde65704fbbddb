"""The default method of learn: what it chooses, what it declines, and what it says."""

import numpy as np
import pytest
import scipy.sparse as sp
from support import histograms, mapped


def texts(rows=700, bins=300, seed=0):
    """Short texts on 12 subjects, in which 15 stop words come in bursts that say nothing of the subject."""
    random = np.random.default_rng(seed)
    labels = random.integers(12, size=rows).astype("i4")
    words = random.dirichlet(np.full(bins, 0.1), 12)[labels] * 25
    words[:, :15] = random.gamma(1, 8, (rows, 15))
    return random.poisson(words), labels


def accuracy(points, labels):
    similarity = points @ points.T - 2 * np.eye(len(points))
    return np.mean(labels[np.argsort(-similarity)[:, :7]] == labels[:, None])


def learn(aitch, corpus, *options, name="model.h5", ranks=1):
    output = aitch("learn", corpus, "-o", name, *options, ranks=ranks).stdout
    return *aitch.read(name, "alpha", "lambda"), aitch.summary(name), output


def is_fisher(alpha, weights):
    return (alpha == 1).all() and np.allclose(weights, 1 / len(weights), rtol=1e-12, atol=0)


def test_beats_fisher_on_text_and_says_how(aitch):
    counts, labels = texts()
    names = np.array([f"stop{j}" if j < 15 else f"word{j}" for j in range(300)], "S")
    alpha, weights, summary, output = learn(aitch, aitch.corpus(sp.csr_matrix(counts), feature_names=names))
    assert accuracy(mapped(counts, alpha, weights), labels) > accuracy(mapped(counts), labels) + 0.03
    assert weights.min() > 0 and weights.sum() == pytest.approx(1)

    selection = summary["selection"]
    assert summary["method"] == "auto" and summary["fit"]["acceptance"] > 0.5
    assert selection["guard"]["passed"] and selection["guard"]["rows"] + selection["rows"] == 700
    taken = [move["name"] for move in selection["candidates"] if move["verdict"] == "taken"]
    assert selection["winner"] == ", ".join(taken)
    assert (aitch.read("model.h5", "refined/lambda") == weights).all()
    assert "Lost most weight: stop" in output and "Gained most weight: word" in output
    assert "no labels were used" in output


def test_neither_ranks_nor_labels_change_the_model(aitch):
    counts, labels = texts()
    plain = learn(aitch, aitch.corpus(counts))
    labelled = learn(aitch, aitch.corpus(counts, "labelled.h5", labels=labels), name="other.h5", ranks=3)
    assert (plain[0] == labelled[0]).all() and (plain[1] == labelled[1]).all()
    assert plain[2]["selection"] == labelled[2]["selection"]


@pytest.mark.parametrize("kind", ["noise", "equal rows", "one bin a row"])
def test_keeps_fisher_without_structure(aitch, kind):
    random = np.random.default_rng(1)
    counts = {
        "noise": random.poisson(np.linspace(1, 30, 40), (600, 40)),
        "equal rows": np.tile(np.arange(1, 41), (600, 1)),
        "one bin a row": np.eye(40)[random.integers(40, size=600)],
    }[kind]
    alpha, weights, summary, output = learn(aitch, aitch.corpus(counts))
    assert is_fisher(alpha, weights) and summary["selection"]["winner"] == "fisher"
    assert "Kept the Fisher metric" in output


@pytest.mark.parametrize(("rows", "bins", "cause"), [(33, 4095, "too few rows"), (600, 5, "too few bins")])
def test_keeps_fisher_on_small_data_and_says_why(aitch, rows, bins, cause):
    alpha, weights, summary, output = learn(aitch, aitch.corpus(histograms(rows, bins)[0]), ranks=2)
    assert is_fisher(alpha, weights) and cause in output and cause in summary["too_small"]


def test_does_not_reward_following_sequencing_depth(aitch):
    # Presence of the rare bins tells only how deeply a row was read, and both halves see it.
    random = np.random.default_rng(2)
    labels = random.integers(6, size=700)
    weights = np.exp(
        random.normal(size=(6, 200))[labels] * 0.3 + 2 * random.normal(size=(700, 200)) * (np.arange(200) < 20)
    )
    depths = np.exp(random.uniform(4, 9, (700, 1)))
    counts = random.poisson(depths * weights / weights.sum(1, keepdims=True))
    moves = learn(aitch, aitch.corpus(counts))[2]["selection"]["candidates"]
    assert any(move["verdict"] == "follows row totals" for move in moves)
    assert all(m["total_tracking"] <= moves[0]["total_tracking"] + 0.05 for m in moves if m["verdict"] == "taken")


def test_extreme_values_give_a_finite_model(aitch):
    counts = texts()[0].astype("f8")
    counts[::2] *= 1e300
    counts[1::2] *= 1e-300
    counts[:, 40] = 0
    alpha, weights, summary, _ = learn(aitch, aitch.corpus(counts))
    assert np.isfinite(alpha).all() and weights.min() > 0 and summary["selection"]["guard"]["passed"]


def test_select_none_uses_the_fit_as_it_is(aitch):
    _, weights, summary, _ = learn(aitch, aitch.corpus(texts()[0]), "--select", "none")
    assert (weights == aitch.read("model.h5", "fitted/lambda")).all() and "selection" not in summary
    assert weights[:15].min() > np.median(weights)


def test_select_labels_needs_only_a_few(aitch):
    counts, labels = texts()
    known = np.where(np.arange(700) < 150, labels, -1).astype("i4")
    alpha, weights, summary, output = learn(aitch, aitch.corpus(counts, labels=known), "--select", "labels")
    assert summary["selection"]["rows"] == 100 and "own label" in output
    assert accuracy(mapped(counts, alpha, weights), labels) > accuracy(mapped(counts), labels) + 0.03


def test_select_labels_refuses_useless_labels(aitch):
    counts = texts()[0]
    for corpus, cause in [
        (aitch.corpus(counts, "none.h5"), "has 0"),
        (aitch.corpus(counts, "alike.h5", labels=np.zeros(700, "i4")), "two classes"),
    ]:
        assert cause in aitch.refusal("learn", corpus, "-o", "model.h5", "--select", "labels", ranks=2)


def test_another_method_can_give_the_direction(aitch):
    summary = learn(aitch, aitch.corpus(texts()[0]), "--method", "lebanon", "--select", "agreement")[2]
    assert "as fitted" in [move["name"] for move in summary["selection"]["candidates"]]
    assert summary["selection"]["guard"]["passed"]


def test_select_davies_bouldin_lowers_the_index(aitch):
    corpus = aitch.corpus(texts()[0])
    options = ["--select", "davies-bouldin", "--select-clusters", 12]
    _, weights, summary, output = learn(aitch, corpus, *options)
    guard = summary["selection"]["guard"]
    assert 0 < guard["candidate"] < guard["fisher"] and "Davies-Bouldin" in output
    assert (learn(aitch, corpus, *options, name="other.h5", ranks=3)[1] == weights).all()
    assert "--select-clusters" in aitch.refusal("learn", corpus, "-o", "many.h5", *options[:3], 600, ranks=2)


def test_run_finishes_on_a_few_wide_rows(aitch):
    done = aitch("run", aitch.corpus(histograms(33, 4095)[0]), "--components", 64, "-o", "out", ranks=2)
    assert "too few rows to learn" in done.stdout and is_fisher(*aitch.read("out/model.h5", "alpha", "lambda"))
    assert any("warning" in line and "components" in line and "64" in line for line in done.stderr.splitlines())
    assert aitch.read("out/neighbors.h5", "projection/mean").size <= 33


def test_bins_that_no_row_uses_do_not_change_what_is_learned(aitch):
    """Hashed into a million bins, the rows give the weights that they give beside a single unused bin."""
    counts = sp.csr_matrix(histograms(600, 40, depth=30)[0])
    places = 1 + 26000 * np.arange(40)
    for name, bins, indices in [("narrow", 41, counts.indices + 1), ("wide", 1 << 20, places[counts.indices])]:
        aitch.corpus(sp.csr_matrix((counts.data, indices, counts.indptr), shape=(600, bins)))
        aitch("learn", "corpus.h5", "-o", f"{name}.h5", ranks=2)
    for dataset in ("lambda", "fitted/lambda"):
        narrow, wide = aitch.read("narrow.h5", dataset), aitch.read("wide.h5", dataset)
        assert np.isclose(wide.sum(), 1) and len(set(np.delete(wide, places))) == 1
        assert np.allclose(wide[places] / wide[0], narrow[1:] / narrow[0])
