import json

import numpy as np
import pytest
import scipy.sparse as sp
from faults import contents
from sklearn.metrics import adjusted_rand_score
from support import histograms, mapped

FILES = ("model.h5", "index.h5", "graph.h5", "map.h5", "clusters.h5", "markers.h5")
FISHER = ("--metric", "fisher")


def bits(aitch, folder):
    return {name: contents(aitch.folder / str(folder) / name) for name in FILES}


def summary(aitch, folder="out"):
    return json.loads((aitch.folder / folder / "summary.json").read_text())


def documents(rows, words=3000, topics=6, length=60, seed=0):
    """Sparse counts in which the first words are common to all topics, and their topics."""
    random = np.random.default_rng(seed)
    weights = np.exp(1.5 * random.normal(size=(topics, words)) * (np.arange(words) >= 10)) / np.arange(1, words + 1)
    labels = random.integers(topics, size=rows)
    shares = weights / weights.sum(1, keepdims=True)
    return sp.csr_matrix(random.multinomial(random.integers(length // 2, 2 * length, rows), shares[labels])), labels


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def true_distances(counts, with_views=True):
    """The definition, on every pair. The views are those of up to 128 bins, where the axes hold all variance."""
    trust = counts.shape[0] / (counts.shape[0] + 300)
    centred = unit(mapped(counts) - trust * mapped(counts).mean(0))
    similarity = centred @ centred.T
    if with_views:
        _, spread, axes = np.linalg.svd(centred - centred.mean(0), full_matrices=False)
        scores = centred @ axes.T
        wide, narrow = unit(scores * spread**-0.5), unit((scores * spread**-0.25)[:, :32])
        mix = 0.4 * trust**2
        similarity = (similarity + mix * (wide @ wide.T + narrow @ narrow.T)) / (1 + 2 * mix)
    np.fill_diagonal(similarity, -np.inf)
    crowding = np.sort(similarity, axis=1)[:, -10:].mean(1)
    return 1 - similarity + (crowding[:, None] + crowding) / 2


def check_graph(indices, distances):
    rows = np.arange(len(indices))[:, None]
    assert (indices != rows).all() and (np.diff(np.sort(indices), axis=1) > 0).all()
    assert (distances >= 0).all() and (np.diff(distances, axis=1) >= 0).all()
    forth = dict(
        zip(zip(np.repeat(rows, indices.shape[1]), indices.ravel(), strict=True), distances.ravel(), strict=True)
    )
    assert all(forth.get((b, a), distance) == distance for (a, b), distance in forth.items())


def recall(indices, truth):
    limits = np.sort(truth, axis=1)[:, indices.shape[1] - 1, None]
    return np.mean(np.take_along_axis(truth, indices, 1) <= limits + 1e-4)


@pytest.mark.parametrize("search", ["exact", "cells"])
@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_distances_follow_their_definition_at_the_asked_recall(aitch, kind, search):
    counts = histograms(1500, 40)[0]
    if kind == "sparse":  # a few common bins and many rare ones, which the leading axes cannot hold
        rare = sp.random(1500, 3000, 0.02, random_state=0).ceil()
        counts = sp.hstack([histograms(1500, 20, depth=8)[0], rare], "csr")
    aitch("atlas", aitch.corpus(counts), *FISHER, "--search", search, "--clusters", 2, "-o", "out")
    indices, distances = aitch.read("out/graph.h5", "indices", "distances")
    assert (indices.dtype, distances.dtype, indices.shape[1]) == (np.int64, np.float32, 15)
    assert (summary(aitch)["graph"]["view"]["mix"] > 0) == (kind == "dense")
    check_graph(indices, distances)
    truth = true_distances(counts, with_views=kind == "dense")
    assert np.median(np.abs(np.take_along_axis(truth, indices, 1) - distances)) < 1e-4
    assert recall(indices, truth) >= 0.94
    assert summary(aitch)["graph"]["recall"]["measured"] == pytest.approx(recall(indices, truth), abs=0.015)


def test_a_high_recall_widens_the_search(aitch):
    counts = histograms(1500, 40, depth=30)[0]
    aitch("atlas", aitch.corpus(counts), *FISHER, "--search", "cells", "--recall", 0.999, "--clusters", 2, "-o", "out")
    assert recall(aitch.read("out/graph.h5", "indices"), true_distances(counts)) >= 0.99


@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_the_same_bits_on_any_workers_with_or_without_labels(aitch, kind):
    counts, labels = histograms(1101, 24, depth=12) if kind == "dense" else documents(1101, words=1500)
    again = np.r_[np.arange(1101), [3] * 20, [1000] * 3]
    counts = sp.diags((np.arange(len(again)) % 500 != 0) * 1.0) @ counts[again]
    counts = sp.csr_matrix(counts) if kind == "sparse" else counts
    search = ["--search", "cells"] if kind == "dense" else []
    aitch("atlas", aitch.corpus(counts, labels=labels[again]), *search, "-o", "one")
    expected = bits(aitch, "one")
    plain = aitch.corpus(counts, "plain.h5")
    for ranks, threads, more in ((2, None, ["--round-size", "1K"]), (3, None, ["--memory", "120M"]), (1, 5, [])):
        aitch("atlas", plain, *search, *more, "-o", ranks, ranks=ranks, threads=threads)
        assert bits(aitch, ranks) == expected | {"index.h5": bits(aitch, 2)["index.h5"]}  # it alone holds labels
    assert (aitch.read("one/clusters.h5", "assignments")[[0, 500, 1000]] == -1).all()
    assert np.isnan(aitch.read("one/map.h5", "X")[500]).all()


def test_topics_are_found_mapped_and_marked_by_their_own_words(aitch):
    counts, labels = documents(1500)
    done = aitch("atlas", aitch.corpus(counts, labels=labels), "-o", "out")
    assignments, medoids, alternatives, tried = aitch.read(
        "out/clusters.h5", "assignments", "medoids", "alternatives", "alternative_counts"
    )
    assert adjusted_rand_score(labels, assignments) > 0.97
    assert (np.diff(np.bincount(assignments)) <= 0).all() and (assignments[medoids] == np.arange(6)).all()
    assert [len(set(column)) for column in alternatives.T] == list(tried) and {2, 40} <= set(tried)
    assert "no clear structure" not in done.stdout + done.stderr + (aitch.folder / "out/report.html").read_text()
    assert summary(aitch)["labels"]["ari"] == pytest.approx(adjusted_rand_score(labels, assignments))

    places = aitch.read("out/map.h5", "X")
    apart = np.linalg.norm(places[:, None] - places, axis=2) + 1e9 * np.eye(len(places))
    assert np.mean(labels[apart.argmin(1)] == labels) > 0.97

    bins, effects, inside, outside = aitch.read("out/markers.h5", "bins", "effects", "rows_inside", "rows_outside")
    assert (bins[:, :5] >= 10).all()
    for cluster in range(6):
        levels, member = mapped(counts)[:, bins[cluster]], assignments == cluster
        spread = np.sqrt((levels[member].var(0) + levels[~member].var(0)) / 2)
        assert effects[cluster] == pytest.approx((levels[member].mean(0) - levels[~member].mean(0)) / spread, rel=1e-3)
        assert inside[cluster] == pytest.approx((levels[member] > 0).mean(0))
        assert outside[cluster] == pytest.approx((levels[~member] > 0).mean(0))


@pytest.mark.parametrize("groups", [2, 23, 53])
def test_any_number_of_separate_groups_is_found(aitch, groups):
    random = np.random.default_rng(groups)
    labels = np.repeat(np.arange(groups), max(40, 600 // groups))
    counts = random.poisson(5 * np.exp(random.normal(size=(groups, 60)))[labels])
    aitch("atlas", aitch.corpus(counts), *FISHER, "-o", "out")
    assert adjusted_rand_score(labels, aitch.read("out/clusters.h5", "assignments")) > 0.99


def test_resolution_sets_how_fine_the_clusters_are(aitch):
    random = np.random.default_rng(0)
    mixtures = random.dirichlet(np.ones(6), 1500) @ random.dirichlet(np.ones(100), 6)
    corpus = aitch.corpus(random.multinomial(3000, mixtures))
    found = []
    for resolution in (0.1, 0.5, 2):
        aitch("atlas", corpus, *FISHER, "--resolution", resolution, "--force", "-o", "out")
        found.append(summary(aitch)["clusters"]["count"])
    assert found[0] < found[1] < found[2]


@pytest.mark.parametrize(("rows", "bins"), [(3, 5), (10, 5), (34, 700), (300, 3), (200, 2)])
def test_tiny_tables_finish_with_finite_values(aitch, rows, bins):
    counts = histograms(rows, bins)[0].astype("f8")
    done = aitch("atlas", aitch.corpus(counts), "-o", "out")
    indices, distances = aitch.read("out/graph.h5", "indices", "distances")
    check_graph(indices, distances)
    assert indices.shape == (rows, min(15, rows - 1))
    assert ("in place of the usual 15" in done.stdout) == (rows < 16)
    assert all(np.isfinite(array).all() for array in (distances, *aitch.read("out/map.h5", "X", "coordinates")))
    aitch("atlas", "corpus.h5", "-o", "five", ranks=5)
    assert bits(aitch, "five") == bits(aitch, "out")


def test_a_row_at_the_mean_is_no_hub(aitch):
    turns = np.array([np.roll(row, turn) for row in histograms(40, 8)[0] for turn in range(8)])
    aitch("atlas", aitch.corpus(np.r_[np.full((1, 8), 40), turns]), *FISHER, "-o", "out")
    indices, distances = aitch.read("out/graph.h5", "indices", "distances")
    assert np.isfinite(distances).all() and np.isfinite(aitch.read("out/map.h5", "X")).all()
    assert (indices == 0).sum() < 60


def test_what_cannot_be_done_is_refused_with_its_cause(aitch):
    counts = histograms(30, 5)[0]
    corpus = aitch.corpus(counts, labels=np.arange(30) % 2)
    assert "at most 29" in aitch.refusal("atlas", corpus, "-k", 30, "-o", "a")
    assert "only 30" in aitch.refusal("atlas", corpus, "--clusters", 31, "-o", "b")
    assert "1 to 2000" in aitch.refusal("atlas", corpus, "--clusters", 2001, "-o", "c")
    assert "--metric: braycurtis not in" in aitch.refusal("atlas", corpus, "--metric", "braycurtis", "-o", "d")
    assert "labels never" in aitch.refusal("atlas", corpus, "--select", "labels", "-o", "e")
    assert "needs about" in aitch.refusal("atlas", corpus, "--memory", "10M", "-o", "f")
    for rows in (1, 50):
        equal = aitch.corpus(np.outer(np.arange(1, rows + 1), [1, 2, 4]), "equal.h5")
        assert "at least 3 rows" in aitch.refusal("atlas", equal, "-o", f"equal{rows}", ranks=2)
    assert "only 4 rows are distinct" in aitch.refusal(
        "atlas", aitch.corpus(counts[np.arange(30) % 4]), "--clusters", 5, "-o", "g"
    )


def test_copies_stay_together_and_count_once(aitch):
    counts = histograms(2050, 30)[0]
    origin = np.random.default_rng(0).permutation(np.r_[np.arange(2000), np.repeat(np.arange(2000, 2050), 40)])
    aitch("atlas", aitch.corpus(counts[origin]), *FISHER, "-o", "out", ranks=2)
    indices, distances = aitch.read("out/graph.h5", "indices", "distances")
    check_graph(indices, distances)
    repeated = origin >= 2000
    assert (origin[indices[repeated]] == origin[repeated, None]).all() and (distances[repeated] == 0).all()
    assert (distances[~repeated] > 0).all()
    first = np.unique(origin, return_index=True)[1][origin]
    for array in (aitch.read("out/clusters.h5", "assignments"), aitch.read("out/map.h5", "X")):
        assert (array == array[first]).all()
    assert summary(aitch)["clusters"]["count"] == 4


@pytest.mark.parametrize("bins", [5, 2000])
def test_draws_from_one_multinomial_have_no_structure(aitch, bins):
    random = np.random.default_rng(0)
    shares = random.dirichlet(np.ones(bins))
    counts = random.multinomial((10 ** random.uniform(2, 4, 1200)).astype(int), shares)
    assert "no clear structure" in aitch("atlas", aitch.corpus(counts), *FISHER, "-o", "out").stderr
    assert summary(aitch)["graph"]["structure"]["clear"] is False
    assert "no clear structure" in (aitch.folder / "out/report.html").read_text()


def test_more_pieces_than_clusters_and_a_far_row(aitch):
    pieces = sp.block_diag([histograms(30, 6, classes=1, seed=seed)[0] for seed in range(80)] + [[[7]]], "csr")
    aitch("atlas", aitch.corpus(pieces), *FISHER, "--clusters", 3, "--min-total", 0, "-o", "out")
    assignments, places = aitch.read("out/clusters.h5", "assignments"), aitch.read("out/map.h5", "X")
    assert set(assignments) == {0, 1, 2}
    reach = np.linalg.norm(places - np.median(places, 0), axis=1)
    assert reach.max() < 4 * np.median(reach)


def test_other_clusters_leave_the_rest_alone(aitch):
    options = ["atlas", aitch.corpus(histograms(700, 20)[0])]
    aitch(*options, "-o", "out")
    tried, alternatives = aitch.read("out/clusters.h5", "alternative_counts", "alternatives")
    written = {name: (aitch.folder / "out" / name).stat().st_mtime_ns for name in FILES}
    assert "--force" in aitch.refusal(*options, "--clusters", 12, "-o", "out")
    aitch(*options, "--clusters", 12, "--force", "-o", "out", ranks=2)
    kept = [name for name in FILES if (aitch.folder / "out" / name).stat().st_mtime_ns == written[name]]
    assert kept == ["model.h5", "index.h5", "graph.h5", "map.h5"]
    assert (aitch.read("out/clusters.h5", "assignments") == alternatives[:, list(tried).index(12)]).all()
    aitch(*options, "--clusters", 12, "-o", "fresh")
    assert bits(aitch, "fresh") == bits(aitch, "out")
