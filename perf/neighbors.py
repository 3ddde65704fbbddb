"""aitch knn beside FAISS, hnswlib, PyNNDescent and scikit-learn: one core each, k = 10, the Fisher metric, and the time
from the HDF5 file to the neighbours. Draws recall against time in perf/out/neighbors-SET.png."""

import argparse
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import faiss
import harness
import matplotlib.pyplot as plt
import neighbor_peers as peers
import numpy as np
from neighbor_peers import Trial, best_of_three
from recall import Judge
from sklearn.neighbors import NearestNeighbors

TARGET = 0.95
ROUNDS = 5
GRAPH_PEERS: dict[str, Callable[..., list[Trial]]] = {"faiss": peers.faiss_graph, "hnswlib": peers.hnswlib_graph}
RESULT = harness.OUT / "neighbors.h5"


def aitch_knn(path: Path, *options: object) -> harness.Run:
    return harness.aitch("knn", path, "--metric", "fisher", *options, output=RESULT)


def aitch_seconds(path: Path, *options: object) -> float:
    return best_of_three(aitch_knn, path, *options)[1]


def report(name: str, ours: Trial, theirs: list[Trial]) -> None:
    print(f"{name}: aitch {ours.seconds:.2f} s at recall {ours.recall:.3f}")
    for trial in sorted(theirs, key=lambda trial: trial.seconds):
        ratio = trial.seconds / ours.seconds
        print(
            f"  {trial.peer} {trial.setting}: {trial.seconds:.2f} s at {trial.recall:.3f}; {ratio:.2f} times ours",
            flush=True,
        )
    harness.record(f"neighbors-{name}", [asdict(trial) for trial in (ours, *theirs)])


def exact_dense() -> None:
    counts = harness.read(harness.corpus_path("fashion"))
    corpus = harness.save(harness.OUT / "corpus.h5", counts[:50000])
    queries = harness.save(harness.OUT / "queries.h5", counts[50000:])

    def flat() -> np.ndarray:
        index = faiss.IndexFlatIP(counts.shape[1])
        index.add(peers.load(corpus))
        return index.search(peers.load(queries), 10)[1]

    ours = Trial("aitch", "exact", aitch_seconds(corpus, "--queries", queries, "--search", "exact"), 1)
    found, seconds = best_of_three(flat)
    shared = float(np.mean(np.sort(found) == np.sort(harness.read(RESULT, "indices"))))
    report("exact-fashion", ours, [Trial("FAISS flat", "", seconds, shared)])


def exact_sparse(name: str) -> None:
    path = harness.corpus_path(name)

    def brute(metric: str) -> np.ndarray:
        return NearestNeighbors(n_neighbors=10, algorithm="brute", metric=metric).fit(peers.load(path)).kneighbors()[1]

    ours = Trial("aitch", "exact", aitch_seconds(path, "--search", "exact"), 1)
    report(
        f"exact-{name}",
        ours,
        [Trial("scikit-learn", metric, best_of_three(brute, metric)[1], 1) for metric in ("cosine", "euclidean")],
    )


def beside_pynndescent(name: str, judge: Judge) -> list[Trial]:
    """Medians. It is the nearest rival, so the two take turns, and meet the same moods of the machine."""
    path = harness.corpus_path(name)
    ways = peers.pynndescent_ways(path, judge, TARGET)
    rounds = [[aitch_knn(path).seconds, *(peers.timed(way)[1] for way in ways.values())] for _ in range(ROUNDS)]
    ours, *seconds = map(float, np.median(rounds, 0))
    theirs = [
        Trial("PyNNDescent", setting, median, judge.recall(ways[setting]()))
        for setting, median in zip(ways, seconds, strict=True)
    ]
    recall = judge.recall(harness.read(RESULT, "indices")[judge.rows])
    report(f"{name}-in-turn", Trial("aitch", "", ours, recall), theirs)
    return theirs


def graph(name: str, chosen: list[str]) -> None:
    path = harness.corpus_path(name)
    judge = Judge(peers.load(path), sample=2000)
    theirs = [trial for peer in chosen if peer in GRAPH_PEERS for trial in GRAPH_PEERS[peer](path, judge, TARGET)]
    ours = []
    for options in (["--recall", 0.9], [], ["--recall", 0.99]):
        seconds = aitch_seconds(path, *options)
        ours.append(Trial("aitch", "", seconds, judge.recall(harness.read(RESULT, "indices")[judge.rows])))
    report(name, ours[1], theirs)
    if "pynndescent" in chosen:
        theirs += beside_pynndescent(name, judge)

    figure, axes = plt.subplots(figsize=(5, 3.5), layout="constrained")
    axes.plot([trial.seconds for trial in ours], [trial.recall for trial in ours], "o-", label="aitch")
    for peer in sorted({trial.peer for trial in theirs}):
        own = [trial for trial in theirs if trial.peer == peer]
        axes.plot([trial.seconds for trial in own], [trial.recall for trial in own], "s", label=peer)
    axes.axhline(TARGET, color="grey", linewidth=0.5)
    axes.set(xscale="log", xlabel="seconds from file to graph, one core", ylabel="recall", title=name)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("{x:g}")
    axes.legend(fontsize=7)
    figure.savefig(harness.OUT / f"neighbors-{name}.png", dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "work", choices=["exact", "fashion", "mnist", "cifar10-sift200"], help="exact, or a set to graph"
    )
    known = [*GRAPH_PEERS, "pynndescent"]
    parser.add_argument("--peers", nargs="*", choices=known, default=known)
    parser.add_argument("--recipes", nargs="+", help="tune only these FAISS indexes, such as the winners of a full run")
    options = parser.parse_args()
    GRAPH_PEERS["faiss"] = partial(peers.faiss_graph, recipes=options.recipes)
    if options.work == "exact":
        exact_dense()
        for name in harness.available(["news20-bow"]):
            exact_sparse(name)
    for name in harness.available([options.work]):
        graph(name, options.peers)


if __name__ == "__main__":
    main()
