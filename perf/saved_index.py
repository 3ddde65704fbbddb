"""aitch query: its speed beside knn --queries, and the labels and novelty that it gives held-out rows of an atlas."""

import argparse
import shutil

import harness
import numpy as np
from scipy.stats import kstest
from sklearn.metrics import roc_auc_score

QUERIES, SAVED_ROWS = 100, 200_000
SAMPLED_ROWS = 4000
CORPUS, NEW, INDEX, ANSWERS = (harness.OUT / f"{name}.h5" for name in ("corpus", "queries", "index", "answers"))


def speed() -> None:
    results = {}
    cases = ((harness.generated, "fisher"), (harness.documents, "fisher"), (harness.documents, "sqrt-tfidf"))
    for make, metric in cases:
        name = f"{make.__name__} under {metric}"
        counts = harness.read(make(SAVED_ROWS + QUERIES))
        harness.save(CORPUS, counts[QUERIES:])
        harness.save(NEW, counts[:QUERIES])
        harness.aitch("index", CORPUS, "--metric", metric, output=INDEX)
        searches = (("knn", CORPUS, "--metric", metric, "--queries", NEW), ("query", INDEX, NEW))
        seconds, distances = [], []
        for search in searches:
            seconds.append(float(np.median([harness.aitch(*search, output=ANSWERS).seconds for _ in range(5)])))
            distances.append(harness.read(ANSWERS, "distances"))
        recall = float(np.mean(distances[1] <= distances[0][:, -1:]))
        results[name] = [*seconds, recall]
        knn, query = seconds
        print(f"{name}: knn {knn:.3f} s, query {query:.3f} s, {knn / query:.1f} times; recall {recall:.3f}")
    harness.record("saved-index-speed", results)


def ask(counts: harness.Matrix, labels: np.ndarray, saved: np.ndarray, *options: object) -> harness.Run:
    """An atlas of the `saved` rows, and its answers to the queries."""
    run = harness.atlas(harness.save(CORPUS, counts[saved], labels[saved]), *options)
    harness.aitch("query", harness.ATLAS, NEW, "--unknown-above", 1, output=ANSWERS)
    return run


def transfer(name: str, left_out: int) -> list[float]:
    counts, labels = (harness.read(harness.corpus_path(name), dataset) for dataset in ("X", "labels"))
    usable = np.flatnonzero((labels >= 0) & (np.asarray(counts.sum(1)).ravel() > 0))
    rows = np.random.default_rng(0).permutation(usable)[:SAMPLED_ROWS]
    asked, saved = rows[: len(rows) // 4], rows[len(rows) // 4 :]
    harness.save(NEW, counts[asked])
    own = ask(counts, labels, saved).summary["labels"]["accuracy"]["mean"]
    given = harness.read(ANSWERS, "class_names").astype(int)[harness.read(ANSWERS, "labels")]
    unevenness = kstest(harness.read(ANSWERS, "novelty"), "uniform").statistic
    model = shutil.copy(harness.ATLAS / "model.h5", harness.OUT / "model.h5")
    areas = []
    for label in np.random.default_rng(0).permutation(np.unique(labels[asked]))[:left_out]:
        ask(counts, labels, saved[labels[saved] != label], "-m", model, "--clusters", 2)
        areas.append(roc_auc_score(labels[asked] == label, harness.read(ANSWERS, "novelty")))
    return [100 * own, 100 * np.mean(given == labels[asked]), unevenness, float(np.mean(areas))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["speed", "transfer"])
    parser.add_argument("--left-out", type=int, default=3, help="classes to leave out of each corpus, in turn")
    options = parser.parse_args()
    if options.work == "speed":
        return speed()
    print("The atlas's own vote, the vote for held-out rows, novelty's distance from uniform, and its AUROC")
    results = {}
    for name in harness.all_sets():
        results[name] = transfer(name, options.left_out)
        print(f"{name:20}", *(f"{score:7.2f}" for score in results[name]), flush=True)
    print(f"{'mean':20}", *(f"{score:7.2f}" for score in np.mean(list(results.values()), 0)))
    harness.record("saved-index-transfer", results)


if __name__ == "__main__":
    main()
