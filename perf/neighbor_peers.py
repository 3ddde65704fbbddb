"""Other programs' neighbour graphs, each tuned to its fastest setting that reaches a recall."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import harness
import hnswlib
import numpy as np
import pynndescent
from recall import Judge

WANTED = 11  # ten neighbours, and the row itself
MOST_ROUNDS = 16  # of PyNNDescent, which also stops once a round changes little


@dataclass
class Trial:
    peer: str
    setting: str
    seconds: float
    recall: float


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(*arguments), time.perf_counter() - started


def best_of_three(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """For aitch as for the peer: a shared machine can slow any one run by half."""
    return min((timed(work, *arguments) for _ in range(3)), key=lambda run: run[1])


def load(path: Path) -> np.ndarray:
    return harness.fisher_points(harness.read(path))


def faiss_recipes(bins: int) -> list[str]:
    recipes = ["IVF256,Flat", f"IVF256,PQ{bins // 4}x4fs,RFlat", f"IVF256,PQ{bins // 2}x4fs,RFlat", "HNSW16"]
    for kept in (64, 96, 128):
        recipes += [f"PCA{kept},IVF256,Flat,RFlat", f"PCA{kept},IVF256,PQ{kept // 2}x4fs,RFlat"]
    best_guess = "PCA96," if bins > 256 else ""
    recipes += [f"{best_guess}IVF512,Flat" + (",RFlat" if best_guess else "")]
    if bins > 256:
        return [*recipes, "PCA96,IVF256,PQ96x4fs,RFlat", "PCA128,IVF512,PQ128x4fs,RFlat"]
    return [*recipes, *(f"IVF{lists},PQ{bins // 2}x4fs,RFlat" for lists in (128, 512)), f"IVF256,PQ{bins}x4fs,RFlat"]


def build_faiss(recipe: str, points: np.ndarray) -> Any:
    index = faiss.index_factory(points.shape[1], recipe)
    if "IVF" in recipe:  # a small training sample and few iterations cost little recall
        lists = faiss.downcast_index(faiss.extract_index_ivf(index))
        lists.cp.niter, lists.cp.min_points_per_centroid = 8, 1
        if "fs" in recipe:
            lists.pq.cp.niter, lists.pq.cp.max_points_per_centroid = 8, 64
        index.train(points[np.random.default_rng(0).permutation(len(points))[: 32 * lists.nlist]])
    index.add(points)
    return index


def search_faiss(index: Any, setting: str, queries: np.ndarray) -> np.ndarray:
    faiss.ParameterSpace().set_index_parameters(index, setting)
    return index.search(queries, WANTED)[1]


def least_that_reaches(rungs: list[int], recall_at: Callable[[int], float], target: float) -> int | None:
    """Strides up, then bisects, so that the costly settings are seldom tried."""
    low, high = -1, 0
    while recall_at(rungs[high]) < target:
        if high == len(rungs) - 1:
            return None
        low, high = high, min(high + 5, len(rungs) - 1)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if recall_at(rungs[middle]) >= target else (middle, high)
    return rungs[high]


def tune_faiss(recipe: str, judge: Judge, target: float, give_up_seconds: float) -> Iterator[Trial]:
    """The settings of one index that reach the target, with the time for all rows estimated from the judge's."""
    index, build_seconds = timed(build_faiss, recipe, judge.points)
    queries = judge.points[judge.rows]
    knob = "efSearch" if "HNSW" in recipe else "nprobe"
    rungs = sorted({round((11 if "HNSW" in recipe else 3) * 1.12**step) for step in range(34)})
    for factor in (3, 2, 5, 9) if "RFlat" in recipe else (0,):
        tried: dict[int, Trial] = {}

        def recall_at(value: int, factor: int = factor, tried: dict[int, Trial] = tried) -> float:
            setting = f"{knob}={value}" + (f",k_factor_rf={factor}" if factor else "")
            found, seconds = timed(search_faiss, index, setting, queries)
            seconds = build_seconds + seconds * len(judge.points) / len(queries)
            tried[value] = Trial(f"FAISS {recipe}", setting, seconds, judge.recall(found))
            return 1 if seconds > give_up_seconds else tried[value].recall

        value = least_that_reaches(rungs, recall_at, target)
        if value and tried[value].recall >= target:
            yield tried[value]


def faiss_graph(path: Path, judge: Judge, target: float, recipes: list[str] | None = None) -> list[Trial]:
    """Tunes every recipe on the sample, then times the best two from the file."""
    best: list[Trial] = []
    for recipe in sorted(
        recipes or faiss_recipes(judge.points.shape[1]), key=lambda recipe: ("fs" not in recipe, "PCA" not in recipe)
    ):
        reached = list(tune_faiss(recipe, judge, target, 1.3 * min([40, *(trial.seconds for trial in best)])))
        best += sorted(reached, key=lambda trial: trial.seconds)[:1]
        print("  tuning", recipe, best[-1] if reached else "is slower, or short of the recall", flush=True)

    def graph(tuned: Trial) -> np.ndarray:
        points = load(path)
        return search_faiss(build_faiss(tuned.peer.split()[1], points), tuned.setting, points)

    trials = []
    for tuned in sorted(best, key=lambda trial: trial.seconds)[:2]:
        found, seconds = best_of_three(graph, tuned)
        trials.append(Trial(tuned.peer, tuned.setting, seconds, judge.recall(found[judge.rows])))
    return trials


def build_hnswlib(points: np.ndarray, links: int, effort: int) -> Any:
    index = hnswlib.Index("ip", points.shape[1])
    index.init_index(len(points), M=links, ef_construction=effort)
    index.add_items(points, num_threads=1)
    return index


def search_hnswlib(index: Any, width: int, queries: np.ndarray) -> np.ndarray:
    index.set_ef(width)
    return index.knn_query(queries, WANTED, num_threads=1)[0].astype("i8")


def hnswlib_graph(path: Path, judge: Judge, target: float) -> list[Trial]:
    """Tunes two graphs on the sample, then times the better from the file."""
    queries = judge.points[judge.rows]
    rungs = sorted({round(11 * 1.12**step) for step in range(36)})

    def tune(links: int, effort: int) -> Iterator[tuple[float, int, int, int]]:
        index, seconds = timed(build_hnswlib, judge.points, links, effort)
        if width := least_that_reaches(rungs, lambda rung: judge.recall(search_hnswlib(index, rung, queries)), target):
            seconds += timed(search_hnswlib, index, width, queries)[1] * len(judge.points) / len(queries)
            yield seconds, links, effort, width

    _, links, effort, width = min([*tune(10, 24), *tune(16, 40)])

    def graph() -> np.ndarray:
        points = load(path)
        return search_hnswlib(build_hnswlib(points, links, effort), width, points)

    found, seconds = best_of_three(graph)
    setting = f"M={links},ef_construction={effort},ef={width}"
    return [Trial("hnswlib", setting, seconds, judge.recall(found[judge.rows]))]


def pynndescent_ways(path: Path, judge: Judge, target: float) -> dict[str, Callable[[], np.ndarray]]:
    """By their settings: the narrowest lists that reach the target, and then the earliest stop that still does.
    Finding them also compiles the peer."""

    def graph(width: int, trees: int, rounds: int) -> np.ndarray:
        options = {"n_neighbors": width, "n_trees": trees, "n_iters": rounds, "random_state": 0, "n_jobs": 1}
        return pynndescent.NNDescent(load(path), **options).neighbor_graph[0][judge.rows, :WANTED]

    def reaches(*setting: Any) -> bool:
        return judge.recall(graph(*setting)) >= target

    ways: dict[str, Callable[[], np.ndarray]] = {}
    for trees in (2, 4, 8):
        width = next(width for width in (11, 13, 15, 18, 22, 27, 33, 40) if reaches(width, trees, MOST_ROUNDS))
        rounds = next(rounds for rounds in range(1, MOST_ROUNDS + 1) if reaches(width, trees, rounds))
        ways[f"n_neighbors={width},n_trees={trees},n_iters={rounds}"] = partial(graph, width, trees, rounds)
    return ways
