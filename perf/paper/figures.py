"""Redraws the two figures of Le and Cuturi (ICML 2015) from the corpora in AITCH_DATA.

Usage: perf/python.sh perf/paper/figures.py DIR [--protocol short|full] [--list | --task N]

Each task is one corpus, or one repetition on it, and keeps its results in DIR, so a repeated command continues. The
figures and their tables are drawn once every task is done.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from drawing import draw_clustering, draw_search

HERE = Path(__file__).resolve().parent
BINARY = os.environ.get("AITCH_BINARY", str(HERE.parents[1] / "build" / "aitch"))
LMNN_VENV = Path(os.environ.get("AITCH_LMNN_VENV", HERE / ".venv"))

CLUSTERING_SETS = [
    *("scene8-sift200", "scene15-sift200", "flowers17-sift200"),
    *("news20-lda200", "reuters-lda200", "caltech101-sift200"),
]
SEARCH_SETS = ["mnist", "cifar10-sift200"]
FIXED_METRICS = ["euclidean", "tv", "chi2", "js", "ilr", "cosine", "tfidf", "sqrt-tfidf", "hellinger", "fisher"]
METHODS = ["pfim", "le-cuturi", "auto"]
USUAL_BITS = 200


@dataclass(frozen=True)
class Protocol:
    name: str = "short"
    grid: str = "short"
    steps: int = 1500
    runs: int = 100
    repetitions: int = 1
    database_rows: int = 50_000
    query_rows: int = 10_000
    bits: tuple[int, ...] = (25, 50, 100, 200)
    epsilon_for_bits: float = 1
    epsilons: tuple[float, ...] = (0.5, 1, 1.5, 2)
    lmnn: tuple[int, int, int] = (1500, 50, 40)  # rows, dimensions and iterations


PROTOCOLS = {
    "short": Protocol(),
    "full": Protocol(
        "full",
        grid="full",
        steps=10_000,
        repetitions=4,
        bits=(25, 50, 100, 200, 400, 800),
        epsilon_for_bits=0.5,
        epsilons=(0.1, 0.25, 0.5, 1, 1.5, 2),
        lmnn=(10_000, 150, 1000),
    ),
}


class Task:
    def __init__(self, options: argparse.Namespace, corpus: str, repetition: int) -> None:
        self.protocol = PROTOCOLS[options.protocol]
        self.launcher = shlex.split(options.launcher)
        self.corpus, self.repetition = corpus, repetition
        self.data = Path(os.environ["AITCH_DATA"]) / f"{corpus}.h5"
        self.folder: Path = options.folder / self.protocol.name / f"{corpus}-{repetition}"
        self.result = self.folder / "result.json"

    def aitch(self, *arguments: object, output: Path) -> Any:
        """Returns the summary of the result."""
        command = [BINARY, *arguments, "-o", output, "--seed", self.repetition, "--quiet", "--force"]
        subprocess.run([*self.launcher, *map(str, command)], check=True, stdout=subprocess.DEVNULL)
        with h5py.File(output) as file:
            return json.loads(file.attrs["summary"])

    def remembered(self, name: str, compute: Callable[[], Any]) -> Any:
        path = self.folder / f"{name}.json"
        if not path.exists():
            print(f"{self.folder.name}: {name}", file=sys.stderr, flush=True)
            partial_path = path.with_suffix(".partial")
            partial_path.write_text(json.dumps(compute()))
            partial_path.rename(path)
        return json.loads(path.read_text())

    def metric_options(self, name: str, data: Path, classes: int) -> list[object]:
        """Learns the metric if need be."""
        if name in FIXED_METRICS:
            return ["--metric", name]
        model = self.folder / f"{name}-model.h5"
        if model.exists():
            return ["-m", model]
        if name in METHODS:
            paper = ["--grid", self.protocol.grid, "--steps", self.protocol.steps, "--select-clusters", classes]
            self.aitch("learn", data, "--method", name, *([] if name == "auto" else paper), output=model)
        else:
            features = "hellinger" if name == "hellinger-lmnn" else "raw"
            command = [lmnn_python(), HERE / "lmnn.py", data, model, features, *self.protocol.lmnn]
            subprocess.run(list(map(str, command)), check=True)
        return ["-m", model]

    def cluster(self, classes: int, name: str) -> Any:
        metric = self.metric_options(name, self.data, classes)
        how = ["--clusters", classes, "--algorithm", "alternate", "--restarts", self.protocol.runs]
        restarts = self.aitch("cluster", self.data, *metric, *how, output=self.folder / "clusters.h5")["restarts"]
        return {score: [restart[score] for restart in restarts] for score in ("f_beta", "ari")}

    def search(self, classes: int, name: str, bits: int, epsilon: float) -> float:
        database, queries = self.folder / "database.h5", self.folder / "queries.h5"
        if not queries.exists():
            with h5py.File(self.data) as file:
                counts, labels = file["X"][()], file["labels"][()]
            order = np.random.default_rng(self.repetition).permutation(len(labels))
            parts = {database: order[: self.protocol.database_rows], queries: order[-self.protocol.query_rows :]}
            for path, rows in parts.items():
                with h5py.File(path, "w") as file:
                    file["X"], file["labels"] = counts[rows], labels[rows]
        metric = self.metric_options(name, database, classes)
        how = ["--queries", queries, "-k", 7, "--search", "charikar", "--bits", bits, "--epsilon", epsilon]
        return float(self.aitch("knn", database, *metric, *how, output=self.folder / "knn.h5")["accuracy"]["mean"])

    def measure(self) -> Any:
        with h5py.File(self.data) as file:
            classes = len(np.unique(file["labels"]))
        if self.corpus in CLUSTERING_SETS:
            return {
                name: self.remembered(name, partial(self.cluster, classes, name)) for name in FIXED_METRICS + METHODS
            }

        def accuracy(name: str, bits: int, epsilon: float) -> Any:
            return self.remembered(f"{name}-{bits}-{epsilon}", partial(self.search, classes, name, bits, epsilon))

        return {
            name: {
                "bits": {bits: accuracy(name, bits, self.protocol.epsilon_for_bits) for bits in self.protocol.bits},
                "epsilon": {epsilon: accuracy(name, USUAL_BITS, epsilon) for epsilon in self.protocol.epsilons},
            }
            for name in ["cosine", "hellinger", *METHODS, "lmnn", "hellinger-lmnn"]
        }

    def run(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.remembered(self.result.stem, self.measure)


def lmnn_python() -> Path:
    """metric-learn needs an older scikit-learn than the other peers, and so an environment of its own."""
    python = LMNN_VENV / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", LMNN_VENV], check=True)
    if subprocess.run([python, "-c", "import metric_learn, h5py"], stderr=subprocess.DEVNULL).returncode != 0:
        subprocess.run([python, "-m", "pip", "install", "--quiet", "-r", HERE / "lmnn-requirements.txt"], check=True)
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--protocol", choices=PROTOCOLS, default="short", help="full is for a cluster")
    parser.add_argument("--list", action="store_true", help="install the peers and list the tasks")
    parser.add_argument("--task", type=int, help="run this task alone")
    parser.add_argument("--launcher", default="", help="what starts aitch, such as 'srun --mpi=pmix'")
    options = parser.parse_args()
    if "AITCH_DATA" not in os.environ:
        print("skipped: AITCH_DATA is not set")
        return
    protocol = PROTOCOLS[options.protocol]
    tasks = [Task(options, corpus, 0) for corpus in CLUSTERING_SETS]
    tasks += [Task(options, corpus, number) for number in range(protocol.repetitions) for corpus in SEARCH_SETS]
    if options.task is not None and not 0 <= options.task < len(tasks):
        parser.error(f"the tasks run from 0 to {len(tasks) - 1}")
    if options.list:
        lmnn_python()
        print("\n".join(f"{number} {task.folder.name}" for number, task in enumerate(tasks)))
        return

    for task in tasks if options.task is None else [tasks[options.task]]:
        task.run()
    if all(task.result.exists() for task in tasks):
        results: dict[str, list[Any]] = {}
        for task in tasks:
            results.setdefault(task.corpus, []).append(json.loads(task.result.read_text()))
        draw_clustering({name: results[name][0] for name in CLUSTERING_SETS}, options.folder / "paper-clustering.png")
        fixed = {"bits": f"epsilon {protocol.epsilon_for_bits}", "epsilon": f"{USUAL_BITS} bits"}
        draw_search({name: results[name] for name in SEARCH_SETS}, fixed, options.folder / "paper-search.png")


if __name__ == "__main__":
    main()
