"""7-NN accuracy of the default learned metric beside fixed ones, and what each of its steps adds.

    AITCH_DATA=folder perf/python.sh perf/metric_quality.py [CORPUS.h5 ...]

The first 4,000 rows are each classified by their seven nearest others in the whole corpus. NumPy does the scoring,
and aitch learns from a copy that has no labels.
"""

import argparse
import tempfile
from pathlib import Path
from typing import Any

import h5py
import harness
import numpy as np
import scipy.sparse as sp

FIXED = ["fisher", "cosine", "tfidf", "sqrt-tfidf"]
STEPS = {"fitted": "fitted/", "selected": "selected/", "refined": "refined/", "learned": ""}


class Scorer:
    def __init__(self, counts: Any, labels: np.ndarray) -> None:
        self.shares = sp.csr_matrix(sp.diags(1 / np.ravel(counts.sum(1))) @ sp.csr_matrix(counts, dtype="f8"))
        self.labels = labels
        self.users = self.shares.getnnz(0)
        self.known: dict[bytes, float] = {}

    def accuracy(self, alpha: np.ndarray, weights: np.ndarray) -> float:
        weights = weights / weights.max()
        key = np.array([alpha, weights], "f4").tobytes()
        if key not in self.known:
            mass = self.shares.copy()
            mass.data = weights[mass.indices] * mass.data ** alpha[mass.indices]
            self.known[key] = self.vote((sp.diags(1 / np.ravel(mass.sum(1))) @ mass).sqrt().astype("f4"))
        return self.known[key]

    def vote(self, points: Any) -> float:
        common = self.users > 0.02 * len(self.labels)  # quicker as a dense product
        dense, rare = points[:, common].toarray(), points[:, ~common]
        right: list[bool] = []
        for rows in np.array_split(np.arange(min(4000, len(self.labels))), 16):
            similarity, rest = dense[rows] @ dense.T, (rare[rows] @ rare.T).tocoo()
            similarity[rest.row, rest.col] += rest.data
            within = np.arange(len(rows))
            similarity[within, rows] = -1
            votes = np.zeros((len(rows), self.labels.max() + 1))
            for place in range(7):
                nearest = similarity.argmax(1)
                votes[within, self.labels[nearest]] += 1 + 0.001 / 2**place  # the nearer one breaks a tie
                similarity[within, nearest] = -1
            right.extend(votes.argmax(1) == self.labels[rows])
        return 100 * float(np.mean(right))

    def fixed(self, name: str) -> float:
        idf = np.log((1 + len(self.labels)) / (1 + self.users)) + 1
        alpha = np.full(len(idf), 2.0 if name in ("cosine", "tfidf") else 1.0)
        return self.accuracy(alpha, idf**2 if "idf" in name else np.ones(len(idf)))

    def of_model(self, path: Path, group: str = "") -> float:
        with h5py.File(path) as file:
            group = group if f"{group}alpha" in file else ""  # small corpora get no selection
            return self.accuracy(file[f"{group}alpha"][:], file[f"{group}lambda"][:])


def measure(path: Path, seeds: int, ablation: bool) -> dict[str, float]:
    counts = harness.read(path)
    filled = np.flatnonzero(counts.sum(1))
    scorer = Scorer(counts[filled], harness.read(path, "labels")[filled])
    scores = {name: [scorer.fixed(name)] for name in FIXED}
    with tempfile.TemporaryDirectory() as folder:
        corpus, model = harness.save(Path(folder, "corpus.h5"), counts[filled]), Path(folder, "model.h5")
        for seed in range(seeds):
            harness.aitch("learn", corpus, "--seed", seed, output=model)
            for step in STEPS if ablation else ["learned"]:
                scores.setdefault(step, []).append(scorer.of_model(model, STEPS[step]))
            if ablation:
                harness.aitch("learn", corpus, "--seed", seed, "--steps", 0, output=model)
                scores.setdefault("no fit", []).append(scorer.of_model(model))
    return {name: float(np.mean(values)) for name, values in scores.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", nargs="*", type=Path, help="by default those in AITCH_DATA, and Fashion-MNIST")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--ablation", action="store_true", help="also score each step, and learning without the fit")
    options = parser.parse_args()
    paths = options.corpora or [harness.corpus_path(name) for name in harness.all_sets()]

    table: list[dict[str, float]] = []
    for path in paths:
        row = measure(path, options.seeds, options.ablation)
        if not table:
            print("| corpus |", " | ".join(row), "|\n|---|" + "---:|" * len(row))
        table.append(row)
        print(f"| {path.stem} |", " | ".join(f"{score:.1f}" for score in row.values()), "|", flush=True)
    means = {name: float(np.mean([row[name] for row in table])) for name in table[0]}
    print("| mean |", " | ".join(f"{score:.2f}" for score in means.values()), "|\n")
    for name in [name for name in means if name not in FIXED]:
        print(
            f"{name}: {means[name] - means['fisher']:+.2f} over Fisher,",
            f"{means[name] - max(means[fixed] for fixed in FIXED):+.2f} over the best fixed metric,",
            f"{min(row[name] - row['fisher'] for row in table):+.2f} on the worst corpus",
        )


if __name__ == "__main__":
    main()
