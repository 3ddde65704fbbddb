"""Exact search under Bray-Curtis and Aitchison's distance, and aitch compare, beside SciPy and scikit-learn.

Times are CPU seconds on one core, from the file on, and medians of three runs taken in turn. Each peer is the quickest
of several ways, on a trial of a few queries.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

import harness
import numpy as np
import scipy.sparse as sp
from harness import Matrix
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise
from sklearn.neighbors import NearestNeighbors

K, RUNS, TRIAL_QUERIES, BLOCK = 10, 3, 64, 500
RESULT = harness.OUT / "neighbors.h5"

Way = Callable[[Matrix, int], np.ndarray]  # from counts, the K + 1 nearest rows to each of the first so many


def shares(counts: Matrix) -> Matrix:
    points = harness.fisher_points(counts)
    return points.power(2) if sp.issparse(points) else points**2


def logs(counts: Matrix) -> Matrix:
    """Up to a constant, the logarithms with a pseudocount of 1, as aitch takes them of whole counts."""
    values = counts.astype("f4")
    return values.log1p() if sp.issparse(values) else np.log1p(values)


def clr(counts: Matrix) -> np.ndarray:
    points = harness.dense(logs(counts))
    return points - points.mean(1, keepdims=True)


def dense_shares(counts: Matrix) -> np.ndarray:
    return harness.dense(shares(counts)).astype("f8")


def centred_squares(queries: Matrix, points: Matrix) -> np.ndarray:
    """Squared Aitchison distances from `logs`, which stay sparse, less a constant for each query."""
    sums = [np.asarray(rows.sum(1)).ravel() / np.float32(np.sqrt(rows.shape[1])) for rows in (queries, points)]
    lengths = np.asarray((points.power(2) if sp.issparse(points) else points**2).sum(1)).ravel() - sums[1] ** 2
    return lengths + 2 * (np.outer(*sums) - pairwise.linear_kernel(queries, points))


def by_index(prepare: Callable[[Matrix], Matrix], metric: str, counts: Matrix, queries: int) -> np.ndarray:
    points = prepare(counts)
    index = NearestNeighbors(n_neighbors=K + 1, algorithm="brute", metric=metric).fit(points)
    return index.kneighbors(points[:queries], return_distance=False)


def by_matrix(
    prepare: Callable[[Matrix], Matrix], measure: Callable[[Matrix, Matrix], np.ndarray], counts: Matrix, queries: int
) -> np.ndarray:
    points = prepare(counts)
    blocks = (points[first : min(first + BLOCK, queries)] for first in range(0, queries, BLOCK))
    return np.vstack([np.argpartition(measure(block, points), K)[:, : K + 1].copy() for block in blocks])


WAYS: dict[str, dict[str, Way]] = {
    "braycurtis": {
        "NearestNeighbors": partial(by_index, shares, "manhattan"),
        "manhattan_distances": partial(by_matrix, shares, pairwise.manhattan_distances),
        "cdist": partial(by_matrix, dense_shares, partial(cdist, metric="cityblock")),
    },
    "aitchison": {  # cdist uses no matrix product, and is many times slower than these
        "NearestNeighbors": partial(by_index, clr, "euclidean"),
        "linear_kernel": partial(by_matrix, logs, centred_squares),
    },
    "fisher": {
        "NearestNeighbors": partial(by_index, harness.fisher_points, "euclidean"),
        "cosine_distances": partial(by_matrix, harness.fisher_points, pairwise.cosine_distances),
    },
}


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    started = harness.cpu_clock()
    work(*arguments)
    return harness.cpu_clock() - started


def quickest(metric: str, counts: Matrix) -> str:
    def whole_time(name: str) -> float:
        setup, trial = (cpu_seconds(WAYS[metric][name], counts, queries) for queries in (1, TRIAL_QUERIES))
        return setup + max(trial - setup, trial / 10) * counts.shape[0] / TRIAL_QUERIES

    return min(WAYS[metric], key=whole_time)


def first_rows(name: str, rows: int) -> Path:
    counts = harness.read(harness.corpus_path(name))[:rows]
    filled = np.flatnonzero(np.asarray(counts.sum(1)).ravel())
    labels = harness.read(harness.corpus_path(name), "labels")[filled]
    return harness.save(harness.OUT / "corpus.h5", counts[filled], labels)


def contest(title: str, ours: Callable[[], object], theirs: Callable[[], object]) -> dict[str, object]:
    seconds, peer_seconds = np.median([(cpu_seconds(ours), cpu_seconds(theirs)) for _ in range(RUNS)], 0)
    print(f"{title}: {seconds:.2f} s against {peer_seconds:.2f} s, {peer_seconds / seconds:.1f} times", flush=True)
    return {"work": title, "seconds": seconds, "peer_seconds": peer_seconds}


def graph(name: str, rows: int, metric: str) -> dict[str, object]:
    path = first_rows(name, rows)
    counts = harness.read(path)
    way = quickest(metric, counts)
    result = contest(
        f"{metric}, {counts.shape[0]} rows of {name}, beside {way}",
        lambda: harness.aitch("knn", path, "--metric", metric, "--search", "exact", output=RESULT),
        lambda: WAYS[metric][way](harness.read(path), counts.shape[0]),
    )
    theirs, ours = WAYS[metric][way](counts, TRIAL_QUERIES), harness.read(RESULT, "indices")
    shared = np.mean([np.isin(ours[row], theirs[row]) for row in range(TRIAL_QUERIES)])
    print(f"  {shared:.1%} of the neighbours are the same")
    return result


def comparison(name: str, rows: int) -> dict[str, object]:
    """The peer only finds the neighbours that stability and accuracy need, under three of the seven metrics."""
    path = first_rows(name, rows)
    counts = harness.read(path)
    ways = [WAYS[metric][quickest(metric, counts)] for metric in WAYS]
    model = harness.OUT / "model.h5"
    harness.aitch("learn", path, output=model)

    def neighbors() -> None:
        counts, random = harness.read(path), np.random.default_rng(0)
        halves = [half for _ in range(3) for half in np.array_split(random.permutation(counts.shape[1]), 2)]
        for part in [counts, *(counts[:, np.sort(half)] for half in halves)]:
            for way in ways:
                way(part, part.shape[0])

    options = ["-m", model, "--sample", rows, "--metric", "tv", "--metric", "ilr"]
    return contest(
        f"compare, {counts.shape[0]} rows of {name}",
        lambda: harness.aitch("compare", path, *options, output=harness.OUT / "comparison"),
        neighbors,
    )


def graphs() -> list[dict[str, object]]:
    # Rows under each distance; Bray-Curtis gets fewer, as its peers take long.
    sizes = {
        "fashion": (2000, 10000),
        "cifar10-sift200": (5000, 15000),
        "hmp-otu": (3000, 5000),
        "news20-bow": (3000, 6000),
    }
    return [
        graph(name, rows, metric)
        for name in harness.available(list(sizes))
        for rows, metric in zip(sizes[name], ("braycurtis", "aitchison"), strict=True)
    ]


def comparisons() -> list[dict[str, object]]:
    return [comparison(name, 1500) for name in harness.available(["cifar10-sift200", "hmp-otu"])]


if __name__ == "__main__":
    works = {"graphs": graphs, "compare": comparisons}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=works)
    work = parser.parse_args().work
    harness.record(f"distances-{work}", works[work]())
