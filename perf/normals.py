"""Lebanon's embedding of ordinary points: its accuracy beside a tuned RBF kernel, and how the sampler's time grows.

Usage: perf/python.sh perf/normals.py [accuracy] [groups] [growth]; by default all three. heart_scale needs AITCH_DATA.
"""

import os
import resource
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from harness import OUT, aitch, read, record, save
from sklearn import datasets
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

FOLDER = OUT / "normals"
EMBED = ("--embed", "normals")
SPLITS = 10
COSTS = (0.1, 1, 10, 100, 1000)
TIMES = (16, 4, 1, 1 / 4, 1 / 16, 1 / 64)
GAMMAS = (1 / 256, 1 / 64, 1 / 16, 1 / 4, 1, 4)  # over the number of columns

Labelled = tuple[np.ndarray, np.ndarray]


def tables() -> Iterator[tuple[str, Labelled]]:
    if "AITCH_DATA" in os.environ:
        points, signs = datasets.load_svmlight_file(str(Path(os.environ["AITCH_DATA"]) / "formats" / "heart_scale"))
        yield "heart", (points.toarray(), (signs > 0).astype(int))
    yield "wine", datasets.load_wine(return_X_y=True)
    yield "breast cancer", datasets.load_breast_cancer(return_X_y=True)


def tuned_svm(kernels: list[np.ndarray], labels: np.ndarray, train: np.ndarray, test: np.ndarray) -> float:
    """Each kernel has all rows against the training rows. Five folds of those choose one, and the cost."""

    def accuracy(kernel: np.ndarray, cost: float, fitted: np.ndarray, asked: np.ndarray) -> float:
        machine = SVC(kernel="precomputed", C=cost).fit(kernel[np.ix_(train[fitted], fitted)], labels[train[fitted]])
        return machine.score(kernel[np.ix_(asked, fitted)], labels[asked])

    folds = list(StratifiedKFold(5).split(train, labels[train]))
    settings = [(kernel, cost) for kernel in kernels for cost in COSTS]
    scores = [sum(accuracy(kernel, cost, part, train[rest]) for part, rest in folds) for kernel, cost in settings]
    kernel, cost = settings[np.argmax(scores)]
    return accuracy(kernel, cost, np.arange(len(train)), test)


def one_split(points: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray, seed: int) -> list[float]:
    """The mixture, the columns' scales and every setting come from the training rows alone."""
    known, everything = save(FOLDER / "train.h5", points[train], labels[train]), save(FOLDER / "all.h5", points)
    model, matrix = FOLDER / "predictions.h5", FOLDER / "kernel.h5"
    run = aitch("classify", known, *EMBED, "--standardize", "--seed", seed, "--queries", everything, output=model)
    heat = []
    for time in TIMES:
        aitch("kernel", known, *EMBED, "-m", model, "--diffusion-time", time, "--queries", everything, output=matrix)
        heat.append(read(matrix))
    scaled = StandardScaler().fit(points[train]).transform(points)
    radial = [rbf_kernel(scaled, scaled[train], gamma=gamma / points.shape[1]) for gamma in GAMMAS]
    own = np.mean(read(model, "labels")[test] == labels[test])
    chain = run.summary["normals"]
    scores = [own, tuned_svm(heat, labels, train, test), tuned_svm(radial, labels, train, test)]
    return [100 * score for score in scores] + [chain["components"]["median"], chain["settled"]]


def accuracy_table() -> None:
    results = {}
    print("| Table | classify | SVM on the kernel | SVM on RBF | classify less RBF | Components | Settled |")
    for name, (points, labels) in tables():
        splits = StratifiedShuffleSplit(SPLITS, test_size=0.3, random_state=0).split(points, labels)
        found = np.array([one_split(points, labels, train, test, seed) for seed, (train, test) in enumerate(splits)])
        columns = [*found[:, :3].T, found[:, 0] - found[:, 2]]
        cells = [f"{column.mean():.1f} ± {column.std(ddof=1) / np.sqrt(SPLITS):.1f}" for column in columns]
        print("|", name, "|", " | ".join(cells), f"| {np.median(found[:, 3]):.0f} | {found[:, 4].sum():.0f} |")
        results[name] = found.tolist()
    record("normals", results)


def three_groups(rows: int, dimensions: int) -> Labelled:
    """Deviations of 0.3 and 2 about one centre, and of 1 about another, 10 away."""
    labels = np.arange(rows) % 3
    points = np.random.default_rng(0).normal(size=(rows, dimensions)) * np.array([0.3, 2, 1])[labels, None]
    points[labels == 2, 0] += 10
    return points, labels


def groups_table() -> None:
    def own_group_share(likeness: np.ndarray, labels: np.ndarray) -> float:
        members = np.eye(3)[labels]
        np.fill_diagonal(likeness, 0)
        return 100 * np.mean((likeness @ members / (members.sum(0) - members)).argmax(1) == labels)

    print("| Dimensions | Most like their own group | Under the best RBF kernel | Components |")
    for dimensions in (1, 2, 5, 40):
        points, labels = three_groups(600, dimensions)
        matrix = FOLDER / "kernel.h5"
        run = aitch("kernel", save(FOLDER / "groups.h5", points), *EMBED, "--diffusion-time", 0.25, output=matrix)
        radial = max(own_group_share(rbf_kernel(points, gamma=2.0**power), labels) for power in range(-12, 6))
        components = run.summary["normals"]["components"]["median"]
        print(f"| {dimensions} | {own_group_share(read(matrix), labels):.1f} | {radial:.1f} | {components} |")


def growth_table() -> None:
    """With one query, so that the sampler is nearly all of the work."""
    print("| Rows of 10 columns | CPU seconds | Components |")
    for rows in (600, 6_000, 60_000):
        points, _ = three_groups(rows, 10)
        data, query = save(FOLDER / "groups.h5", points), save(FOLDER / "query.h5", points[:1])
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        run = aitch("kernel", data, *EMBED, "--queries", query, output=FOLDER / "kernel.h5")
        seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before
        print(f"| {rows} | {seconds:.2f} | {run.summary['normals']['components']['median']} |")


if __name__ == "__main__":
    parts = {"accuracy": accuracy_table, "groups": groups_table, "growth": growth_table}
    for part in sys.argv[1:] or parts:
        parts[part]()
