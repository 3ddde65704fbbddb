"""aitch cluster beside FasterPAM (PyPI's kmedoids): one core each, the Fisher metric, from file to medoids."""

import argparse
import time
from pathlib import Path

import harness
import kmedoids
import numpy as np
import scipy.sparse as sp

MOST_ROWS = 20000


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
    return matrix


def contest(name: str, path: Path, counts: list[int]) -> list[dict[str, object]]:
    started = time.perf_counter()
    matrix = angle_matrix(path)
    matrix_seconds = time.perf_counter() - started
    results: list[dict[str, object]] = []
    for clusters in counts:
        started = time.perf_counter()
        loss = kmedoids.fasterpam(matrix, clusters, random_state=0, n_cpu=1).loss / len(matrix)
        seconds = matrix_seconds + time.perf_counter() - started
        ours = harness.aitch(
            "cluster", path, "--metric", "fisher", "--clusters", clusters, output=harness.OUT / "clusters.h5"
        )
        ratio, speed = ours.summary["loss"] / loss, seconds / ours.seconds
        print(
            f"{name:20} K = {clusters:3}: loss {ratio:.4f} times FasterPAM's {loss:.5f}; "
            f"{ours.seconds:.2f} s against {seconds:.2f} s, {speed:.1f} times as fast",
            flush=True,
        )
        results.append({"set": name, "clusters": clusters, "loss_ratio": ratio, "speed_ratio": speed})
    return results


def speed() -> list[dict[str, object]]:
    results = []
    for name in harness.available(["fashion", "cifar10-sift200"]):
        path = harness.save(harness.OUT / "corpus.h5", harness.read(harness.corpus_path(name))[:MOST_ROWS])
        results += contest(name, path, [10, 100])
    return results


def quality() -> list[dict[str, object]]:
    results = []
    for name in harness.all_sets():
        labels = harness.read(harness.corpus_path(name), "labels")
        if len(labels) <= MOST_ROWS:
            results += contest(name, harness.corpus_path(name), [len(np.unique(labels))])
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
