"""The graph of short documents on one core: how aitch's time grows, and PyNNDescent and sparse_dot_topn beside it."""

import argparse
import time
from collections.abc import Callable

import harness
import numpy as np
from pynndescent import NNDescent
from sparse_dot_topn import sp_matmul_topn

K, TARGET, JUDGED = 10, 0.95, 500
SMALL, LARGE = 20_000, 200_000
RESULT = harness.OUT / "neighbors.h5"


def recall(points: harness.Matrix, lists: np.ndarray) -> float:
    """Of the first rows. A list may hold its own row too."""
    cosines = (points[:JUDGED] @ points.T).toarray()
    np.fill_diagonal(cosines, -1)
    limits = np.partition(cosines, -K, axis=1)[:, -K, None]
    return float(np.minimum(K, (np.take_along_axis(cosines, lists[:JUDGED], 1) >= limits - 1e-6).sum(1)).mean() / K)


def by_descent(points: harness.Matrix, width: int) -> np.ndarray:
    return NNDescent(points, metric="cosine", n_neighbors=width, random_state=0, low_memory=False).neighbor_graph[0]


def by_products(points: harness.Matrix, width: int) -> np.ndarray:
    return sp_matmul_topn(points, points.T.tocsr(), top_n=width, sort=True).tolil().rows[:JUDGED]


def time_peer(
    name: str, search: Callable[[harness.Matrix, int], np.ndarray], points: harness.Matrix, widths: list[int]
) -> float:
    """With the shortest lists that reach the recall, or else the longest."""
    search(points[:2000], K + 1)  # compiles it
    for width in widths:
        started = time.perf_counter()
        lists = search(points, width)
        seconds = time.perf_counter() - started
        reached = recall(points, np.array([np.resize(row, width) for row in lists[:JUDGED]]))
        print(f"  {name} with lists of {width}: {seconds:.1f} s at recall {reached:.3f}", flush=True)
        if reached >= TARGET:
            break
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-rows", type=int, nargs="*", default=[SMALL], choices=[SMALL, LARGE])
    peer_rows = parser.parse_args().peer_rows
    results: dict[int, dict[str, float]] = {}
    for rows in (SMALL, LARGE):
        path = harness.documents(rows)
        points = harness.fisher_points(harness.read(path))
        runs = [
            harness.aitch("knn", path, "--metric", "fisher", output=RESULT) for _ in range(3 if rows == SMALL else 1)
        ]
        results[rows] = {"aitch": float(np.median([run.seconds for run in runs]))}
        reached = recall(points, harness.read(RESULT, "indices"))
        print(f"{rows} rows: aitch {results[rows]['aitch']:.1f} s at recall {reached:.3f}", flush=True)
        if rows in peer_rows:
            results[rows]["sparse_dot_topn"] = time_peer("sparse_dot_topn", by_products, points, [K + 1])
            results[rows]["pynndescent"] = time_peer("PyNNDescent", by_descent, points, [15, 30, 60])
    print(f"10 times the rows take {results[LARGE]['aitch'] / results[SMALL]['aitch']:.1f} times the time")
    harness.record("sparse-search", results)


if __name__ == "__main__":
    main()
