"""aitch atlas beside scanpy and libscran on generated cells of a real width, with one core each."""

import argparse
import multiprocessing
import resource
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

import atlas_peers
import harness
import numpy as np
import scipy.sparse as sp
from atlas_speed import warm_up_numba

T = TypeVar("T")

GENES, FAMILIES, KINDS_IN_FAMILY, STATES = 20_000, 6, 5, 16


def wide_cells(rows: int, batch: int | None = None) -> Path:
    """Cells with about 1,500 of 20,000 genes, in 30 kinds of very unequal size, each in one of 16 states.

    Each `batch` has other cells of the same kinds, and a bias of its own for every gene.
    """
    path = harness.OUT / (f"cells-{rows}.h5" if batch is None else f"cells-{rows}-batch{batch}.h5")
    if path.exists():
        return path
    random = np.random.default_rng(7)

    def shifts(count: int, genes: int) -> np.ndarray:
        moved = np.zeros((count, GENES))
        for line in moved:
            line[random.choice(GENES, genes, replace=False)] = random.normal(0, 1.1, genes)
        return moved

    kinds = FAMILIES * KINDS_IN_FAMILY
    logs = random.normal(0, 2, GENES) + shifts(FAMILIES, 2000).repeat(KINDS_IN_FAMILY, 0) + shifts(kinds, 600)
    of_state = shifts(STATES, 500)
    sizes = random.permutation(np.geomspace(1, 40, kinds))
    if batch is not None:
        random = np.random.default_rng([7, batch])
        logs += random.normal(0, 0.4, GENES)
    labels, states = random.choice(kinds, rows, p=sizes / sizes.sum()), random.integers(STATES, size=rows)
    depths = random.lognormal(np.log(2700), 0.45, rows).astype(int) + 1
    order = np.argsort(labels * STATES + states, kind="stable")
    blocks = []
    for members in np.split(order, np.flatnonzero(np.diff((labels * STATES + states)[order])) + 1):
        levels = np.exp(logs[labels[members[0]]] + of_state[states[members[0]]])
        genes = random.choice(GENES, depths[members].sum(), p=levels / levels.sum())
        cells = np.repeat(np.arange(len(members)), depths[members])
        blocks.append(sp.csr_matrix((np.ones(len(genes), "f4"), (cells, genes)), (len(members), GENES)))
    return harness.save(path, sp.vstack(blocks, "csr")[np.argsort(order)], labels)


def vote(path: Path, neighbors: np.ndarray) -> float:
    """How often, in percent, a cell's seven nearest vote for its own kind."""
    labels = harness.read(path, "labels")
    votes = np.eye(labels.max() + 1, dtype="u1")[labels[neighbors[:, :7]]].sum(1)
    return 100 * float(np.mean(votes.argmax(1) == labels))


def time_peer(name: str, path: Path) -> dict[str, float]:
    """In a process of its own, whose peak memory is then the peer's."""
    warnings.simplefilter("ignore")
    if name == "scanpy":
        warm_up_numba()
    started = time.perf_counter()
    answer = atlas_peers.PEERS[name](path)
    seconds, peak = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return {"seconds": seconds, "megabytes": peak / 1e6, "vote": vote(path, answer.neighbors)}


def time_aitch(path: Path) -> dict[str, float]:
    run = harness.atlas(path)
    neighbors = harness.read(harness.ATLAS / "graph.h5", "indices")
    return {"seconds": run.seconds, "megabytes": run.peak_megabytes, "vote": vote(path, neighbors)}


def apart(work: Callable[..., T], *arguments: object) -> T:
    """In a new process, which is gone before anything else is timed."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def compare(rows: int) -> dict[str, dict[str, float]]:
    path = apart(wide_cells, rows)
    results, runs = {}, [time_aitch(path)]
    for name in atlas_peers.PEERS:  # in turn, since a shared host's speed drifts
        results[name] = apart(time_peer, name, path)
        runs.append(time_aitch(path))
    quicker = min(result["seconds"] for result in results.values())
    results["aitch"] = sorted(runs, key=lambda run: run["seconds"])[len(runs) // 2]
    for name, result in results.items():
        print(f"{rows} cells, {name}:", ", ".join(f"{key} {value:.1f}" for key, value in result.items()))
    print(f"{rows} cells: aitch is {quicker / results['aitch']['seconds']:.1f} times the quicker peer", flush=True)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[10_000], help="100000 takes about a quarter of an hour")
    harness.OUT.mkdir(exist_ok=True)
    harness.record("atlas-cells", {rows: compare(rows) for rows in parser.parse_args().rows})


if __name__ == "__main__":
    main()
