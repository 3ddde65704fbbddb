"""aitch's classifiers beside scikit-learn's on word counts: trained on the first 70% of the rows, tested on the rest.

Usage: perf/python.sh perf/classifiers.py [--only aitch|peers] [CORPUS.h5 ...]; by default, two corpora of AITCH_DATA.
"""

import argparse
import functools
import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.preprocessing import normalize
from sklearn.svm import SVC, LinearSVC

BINARY = os.environ.get("AITCH_BINARY", Path(__file__).resolve().parents[1] / "build" / "aitch")
Integers = NDArray[np.integer]


@dataclass
class Part:
    counts: sp.csr_matrix
    labels: Integers

    def save(self, path: Path) -> Path:
        with h5py.File(path, "w") as file:
            group = file.create_group("X")
            group.attrs.update({"encoding-type": "csr_matrix", "shape": self.counts.shape})
            group["data"], group["indices"], group["indptr"] = self.counts.data, self.counts.indices, self.counts.indptr
            file["labels"] = self.labels
        return path


def split(path: Path) -> tuple[Part, Part]:
    """Both sides do without the empty rows."""
    with h5py.File(path) as file:
        x, labels = file["X"], file["labels"][()]
        if isinstance(x, h5py.Group):
            counts = sp.csr_matrix((x["data"], x["indices"], x["indptr"]), x.attrs["shape"])
        else:
            counts = sp.csr_matrix(x[()])
    filled, first = counts.getnnz(1) > 0, np.arange(len(labels)) < int(0.7 * len(labels))
    train, test = (Part(counts[filled & side], labels[filled & side]) for side in (first, ~first))
    return train, test


def aitch(*arguments: object) -> float:
    """Returns the CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [BINARY, *map(str, arguments), "--threads", "1", "--quiet", "--force"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def show(name: str, rows: str, accuracy: float, macro_f1: float, seconds: float, chosen: str) -> None:
    print(f"| {name} | {rows} | {100 * accuracy:.1f} | {macro_f1:.3f} | {seconds:.0f} | {chosen} |", flush=True)


def run_aitch(train: Path, test: Path, folder: Path) -> None:
    model, output = folder / "model.h5", folder / "predictions.h5"
    aitch("learn", train, "-o", model)
    metrics = {"fisher": ("--metric", "fisher"), "sqrt-tfidf": ("--metric", "sqrt-tfidf"), "learned": ("-m", model)}
    for kind in ("knn", "geodesic", "boost", "diffusion"):
        for name in metrics if kind in ("diffusion", "geodesic") else ["learned"]:
            metric = metrics[name]
            seconds = aitch("classify", train, *metric, "--queries", test, "--classifier", kind, "-o", output)
            with h5py.File(output) as file:
                summary = json.loads(file.attrs["summary"])
            training = summary["training"]
            chosen = ", ".join(f"{key} {training[key]:.3g}" for key in ("penalty", "diffusion_time") if key in training)
            show(f"aitch {kind}", name, summary["accuracy"]["mean"], summary["macro_f1"], seconds, chosen)


def validation_rows(train: Path, folder: Path) -> Integers:
    """Those on which aitch chooses its settings; they depend on the seed alone."""
    output = folder / "validation.h5"
    aitch("classify", train, "--metric", "fisher", "--penalty", 1e6, "--save", folder / "unused.h5", "-o", output)
    with h5py.File(output) as file:
        return np.array(file["validation_rows"])


def run_peers(train: Part, test: Part, validation: Integers) -> None:
    everything = np.arange(len(train.labels))
    fitting = np.setdiff1d(everything, validation)
    counts, labels = sp.vstack([train.counts, test.counts]).astype(np.float64), np.append(train.labels, test.labels)
    tested = len(everything) + np.arange(len(test.labels))

    def tune(name: str, rows: str, settings: Iterable[Any], predict: Callable[..., Integers]) -> None:
        start = time.process_time()
        best = max(settings, key=lambda setting: np.mean(predict(setting, fitting, validation) == labels[validation]))
        found = predict(best, everything, tested)
        macro_f1 = f1_score(test.labels, found, average="macro")
        show(name, rows, float(np.mean(found == test.labels)), macro_f1, time.process_time() - start, str(best))

    def linear(make: Callable[..., Any], x: sp.csr_matrix, **options: Any) -> Callable[..., Integers]:
        return lambda setting, rows, asked: make(**setting, **options).fit(x[rows], labels[rows]).predict(x[asked])

    frequencies = normalize(counts)

    @functools.cache
    def unit_kernel() -> NDArray[np.float32]:
        """At gamma 1. BLAS takes the common words, and a sparse product the rest."""
        rows, common = frequencies.astype(np.float32), frequencies.getnnz(0) > 0.02 * len(labels)
        dense, rare = rows[:, common].toarray(), rows[:, ~common]
        products = dense @ dense[everything].T + (rare @ rare[everything].T).toarray()
        return np.asarray(np.exp(2 * products - 2))

    def rbf(setting: dict[str, float], rows: Integers, asked: Integers) -> Integers:
        """On a precomputed kernel, which is many times quicker than libsvm's own on sparse rows."""
        gamma, kernel = setting["gamma"], unit_kernel()
        machine = SVC(C=setting["C"], kernel="precomputed").fit(kernel[np.ix_(rows, rows)] ** gamma, labels[rows])
        return np.array(machine.predict(kernel[np.ix_(asked, rows)] ** gamma))

    tfidf = TfidfTransformer(sublinear_tf=True).fit(train.counts).transform(counts)
    tune("linear SVM", "sublinear tf-idf", [{"C": c} for c in (0.1, 0.3, 1, 3, 10)], linear(LinearSVC, tfidf))
    logistic = linear(LogisticRegression, frequencies, max_iter=500)
    tune("logistic regression", "term frequencies", [{"C": c} for c in (10, 100, 1000)], logistic)
    tune("RBF SVM", "term frequencies", [{"gamma": g, "C": c} for g in (0.25, 0.5, 1) for c in (10, 100)], rbf)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", type=Path)
    parser.add_argument("--only", choices=["aitch", "peers"])
    options = parser.parse_args()
    if not options.corpora and "AITCH_DATA" not in os.environ:
        print("skipped: AITCH_DATA is not set, and no corpus was given")
        return
    for path in options.corpora or [
        Path(os.environ["AITCH_DATA"]) / f"{name}-bow.h5" for name in ("reuters", "news20")
    ]:
        print(
            f"\n{path.stem}\n\n| Classifier | Rows | Accuracy | Macro-F1 | CPU seconds | Chosen |\n" + "|---" * 6 + "|"
        )
        train, test = split(path)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            train_file = train.save(folder / "train.h5")
            if options.only != "peers":
                run_aitch(train_file, test.save(folder / "test.h5"), folder)
            if options.only != "aitch":
                run_peers(train, test, validation_rows(train_file, folder))


if __name__ == "__main__":
    main()
