"""The path of large tables, short vectors and a hashed search, forced on whole real corpora, beside whole rows."""

import argparse

import harness
import numpy as np
from atlas_quality import vote
from sklearn.metrics import adjusted_rand_score

SEEDS = 3
PATHS = (("--vectors", "whole"), ("--vectors", "short", "--search", "cells"))


def scores(name: str, *options: object) -> list[float]:
    """The vote of neighbours, and the ARI of the chosen clusters."""
    path = harness.corpus_path(name)
    labels = harness.read(path, "labels")
    harness.atlas(path, "--min-total", 0, *options)
    neighbors = harness.read(harness.ATLAS / "graph.h5", "indices")
    clusters = harness.read(harness.ATLAS / "clusters.h5", "assignments")
    counted = (labels >= 0) & (clusters >= 0)
    return [vote(neighbors, labels, counted), 100 * adjusted_rand_score(labels[counted], clusters[counted])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=[name for name in harness.all_sets() if name.startswith("sc-")])
    results = {}
    print("Neighbours and clusters: first of whole rows, and then of short vectors")
    for name in parser.parse_args().corpora:
        runs = [[scores(name, *options, "--seed", seed) for seed in range(SEEDS)] for options in PATHS]
        results[name] = np.mean(runs, 1).ravel().tolist()
        print(f"{name:20}", *(f"{score:6.1f}" for score in results[name]), flush=True)
    print(f"{'mean':20}", *(f"{score:6.1f}" for score in np.mean(list(results.values()), 0)))
    harness.record("atlas-short-vectors", results)


if __name__ == "__main__":
    main()
