"""aitch atlas beside scanpy on up to 4,000 labelled rows of each corpus. aitch never sees the labels."""

import argparse
import warnings
from pathlib import Path

import atlas_peers
import harness
import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestNeighbors

ROWS = 4000
VOTERS = 7


def vote(neighbors: np.ndarray, labels: np.ndarray, counted: np.ndarray | slice = slice(None)) -> float:
    """The percentage of rows whose first neighbours elect their label. Nearer voters break ties."""
    tallies = np.zeros((len(labels), labels.max() + 1))
    weights = 1 + 0.001 * 0.5 ** np.arange(VOTERS)
    np.add.at(tallies, (np.arange(len(labels))[:, None], labels[neighbors[:, :VOTERS]]), weights)
    return 100 * float(np.mean((tallies.argmax(1) == labels)[counted]))


def scores(answer: atlas_peers.Answer, labels: np.ndarray) -> list[float]:
    on_map = NearestNeighbors(n_neighbors=VOTERS).fit(answer.places).kneighbors(return_distance=False)
    return [vote(answer.neighbors, labels), 100 * adjusted_rand_score(labels, answer.clusters), vote(on_map, labels)]


def with_aitch(path: Path) -> atlas_peers.Answer:
    harness.atlas(path)
    parts = (("graph.h5", "indices"), ("clusters.h5", "assignments"), ("map.h5", "X"))
    return atlas_peers.Answer(*(harness.read(harness.ATLAS / file, dataset) for file, dataset in parts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=harness.all_sets())
    warnings.simplefilter("ignore")
    results = {}
    print("Neighbours, clusters and map: first of aitch, and then of scanpy")
    for name in parser.parse_args().corpora:
        counts, labels = (harness.read(harness.corpus_path(name), dataset) for dataset in ("X", "labels"))
        usable = np.flatnonzero((labels >= 0) & (np.asarray(counts.sum(1)).ravel() > 0))
        rows = np.random.default_rng(0).permutation(usable)[:ROWS]
        counts = counts[rows]
        path = harness.save(harness.OUT / "sample.h5", counts[:, np.flatnonzero(counts.sum(0))])
        results[name] = [
            score for how in (with_aitch, atlas_peers.with_scanpy) for score in scores(how(path), labels[rows])
        ]
        print(f"{name:20}", *(f"{score:6.1f}" for score in results[name]), flush=True)
    print(f"{'mean':20}", *(f"{score:6.1f}" for score in np.mean(list(results.values()), 0)))
    harness.record("atlas-quality", results)


if __name__ == "__main__":
    main()
