"""aitch cluster beside FasterPAM (PyPI's kmedoids): one core each, the Fisher metric, from file to medoids.

Times are CPU seconds. The peer's loss is the best of its seeds, and its time includes its matrix of distances.
"""

import argparse
from pathlib import Path

import harness
import kmedoids
import numpy as np
import scipy.sparse as sp

MOST_ROWS = 20000
SEEDS = 3
SUBSETS = 3


def angle_matrix(path: Path) -> np.ndarray:
    points = harness.fisher_points(harness.read(path))
    points = points[np.flatnonzero(np.asarray(points.sum(1)).ravel() > 0)]
    matrix = np.empty((points.shape[0],) * 2, "f4")
    step = 2000
    for first in range(0, len(matrix), step):  # the lower triangle, mirrored
        block = harness.dense(points[first : first + step])
        angles = (points[: first + step] @ block.T).T if sp.issparse(points) else block @ points[: first + step].T
        np.arccos(np.clip(angles, -1, 1, out=angles), out=angles)
        matrix[first : first + step, : first + step] = angles
        matrix[: first + step, first : first + step] = angles.T
    np.fill_diagonal(matrix, 0)
    return matrix.T  # the same numbers; FasterPAM reads down columns, and is ten times as fast if they are contiguous


def contest(name: str, path: Path, counts: dict[int, int]) -> list[dict[str, object]]:
    """`counts` gives the number of the peer's seeds for each K."""
    started = harness.cpu_clock()
    matrix = angle_matrix(path)
    matrix_seconds = harness.cpu_clock() - started
    results: list[dict[str, object]] = []
    for clusters, seeds in counts.items():
        started = harness.cpu_clock()
        loss = min(kmedoids.fasterpam(matrix, clusters, random_state=seed, n_cpu=1).loss for seed in range(seeds))
        searching = harness.cpu_clock() - started
        arguments = ["cluster", path, "--metric", "fisher", "--clusters", clusters]
        times = []
        for _ in range(3):
            started = harness.cpu_clock()
            ours = harness.aitch(*arguments, output=harness.OUT / "clusters.h5")
            times.append(harness.cpu_clock() - started)
        ratio, seconds = ours.summary["loss"] * len(matrix) / loss, np.median(times)
        speed, over_one = (matrix_seconds + searching) / seconds, (matrix_seconds + searching / seeds) / seconds
        print(
            f"{name:20} K = {clusters:3}: loss {ratio:.4f} times FasterPAM's best of {seeds}; {seconds:.2f} s, "
            f"{speed:.1f} times as fast, or {over_one:.1f} beside one seed",
            flush=True,
        )
        results.append(
            {"set": name, "clusters": clusters, "loss_ratio": ratio, "speed_ratio": speed, "over_one_seed": over_one}
        )
    return results


def speed() -> list[dict[str, object]]:
    """On random subsets of each corpus."""
    results = []
    for name in harness.available(["mnist", "fashion", "cifar10-sift200"]):
        counts = harness.read(harness.corpus_path(name))
        for subset in range(SUBSETS):
            rows = np.random.default_rng(subset).choice(len(counts), MOST_ROWS, replace=False)
            results += contest(name, harness.save(harness.OUT / "subset.h5", counts[rows]), {10: SEEDS, 100: 1})
    return results


def quality() -> list[dict[str, object]]:
    results = []
    for name in harness.all_sets():
        labels = harness.read(harness.corpus_path(name), "labels")
        if len(labels) <= MOST_ROWS:
            results += contest(name, harness.corpus_path(name), {len(np.unique(labels)): 1})
    return results


def ari() -> list[dict[str, object]]:
    """Mean ARI of whole corpora, with K the number of classes; no peer."""
    results: list[dict[str, object]] = []
    table = []
    for name in harness.all_sets():
        path, model = harness.corpus_path(name), harness.OUT / "model.h5"
        harness.aitch("learn", path, output=model)
        clusters = len(np.unique(harness.read(path, "labels")))
        metrics: list[list[object]] = [["--metric", "fisher"], ["-m", model], ["-m", model, "--components", 64]]
        runs = [
            harness.aitch("cluster", path, *metric, "--clusters", clusters, output=harness.OUT / "clusters.h5")
            for metric in metrics
        ]
        table.append([100 * run.summary["ari"] for run in runs])
        results.append({"set": name, "ari": table[-1]})
        print(f"{name:20}", *(f"{value:6.1f}" for value in table[-1]), flush=True)
    print("mean: Fisher {:.1f}, learned {:.1f}, learned and denoised {:.1f}".format(*np.mean(table, 0)))
    return results


if __name__ == "__main__":
    works = {"speed": speed, "quality": quality, "ari": ari}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=works)
    work = parser.parse_args().work
    harness.record(f"medoids-{work}", works[work]())
