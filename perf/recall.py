"""The true recall of every hashed search on every corpus, beside the recall asked for and the one printed."""

import argparse

import harness
import numpy as np
from harness import Matrix


class Judge:
    """Knows the k-th nearest of a sample of the rows. A neighbour that ties with it counts as found."""

    def __init__(self, points: Matrix, k: int = 10, sample: int = 4000) -> None:
        filled = np.flatnonzero(np.asarray(points.sum(1)).ravel() > 0)
        self.points, self.k = points, k
        self.rows = np.random.default_rng(0).permutation(filled)[:sample]
        limits = []
        for block in np.array_split(self.rows, -(-len(self.rows) // 500)):
            similarity = np.ascontiguousarray((points @ harness.dense(points[block]).T).T)
            similarity[np.arange(len(block)), block] = -1
            limits.append(np.partition(similarity, -k, axis=1)[:, -k])
        self.limits = np.concatenate(limits) - 1e-6

    def recall(self, neighbors: np.ndarray) -> float:
        """`neighbors` has a row for each of `self.rows`, which may list that row too."""
        own = harness.dense(self.points[self.rows])
        hits = np.zeros(len(self.rows))
        for column in neighbors.T:
            similarity = np.einsum("ij,ij->i", own, harness.dense(self.points[column]))
            hits += (similarity >= self.limits) & (column != self.rows) & (column >= 0)
        return float(np.minimum(hits, self.k).mean() / self.k)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*")
    parser.add_argument("--searches", nargs="+", default=["cells", "lsh"])
    options = parser.parse_args()
    results = []
    for name in options.sets or harness.all_sets():
        path, output = harness.corpus_path(name), harness.OUT / "neighbors.h5"
        judge = Judge(harness.fisher_points(harness.read(path), "f8"))
        for search in options.searches:
            cells = []
            for asked in (0.9, 0.95, 0.99):
                run = harness.aitch(
                    "knn", path, "--metric", "fisher", "--search", search, "--recall", asked, output=output
                )
                true = judge.recall(harness.read(output, "indices")[judge.rows])
                printed, used, share = run.summary["recall"], run.summary["search"], run.summary["compared_share"]
                results.append({"set": name, "search": search, "used": used, "true": true, "share": share} | printed)
                cells.append(f"{true:.3f} (printed {printed['measured']:.3f}, {used} {share:.0%})")
            print(f"{name:20}{search:6}", *cells, sep="  ", flush=True)
    hashed = [result for result in results if result["used"] != "exact"]
    errors = np.array([abs(result["true"] - result["measured"]) for result in hashed])
    print(f"lowest true recall less the one asked for: {min(each['true'] - each['asked'] for each in results):+.4f}")
    print(
        f"printed less true, over {len(hashed)} hashed runs: mean size {errors.mean():.4f}, largest {errors.max():.4f}"
    )
    harness.record("recall", results)


if __name__ == "__main__":
    main()
