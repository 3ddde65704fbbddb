"""aitch atlas beside scanpy and scranpy: one core each, from the file to all results; then on two cores."""

import argparse
import time
import warnings

import atlas_peers
import harness
import numpy as np
from sklearn.metrics import adjusted_rand_score

WARMING_ROWS = 10_000  # enough that scanpy takes its approximate search, and so compiles all that it will use


def warm_up_numba() -> None:
    counts = np.random.default_rng(0).poisson(2, (WARMING_ROWS, 60))
    atlas_peers.with_scanpy(harness.save(harness.OUT / "warming.h5", counts))


def compare(name: str, repeats: int) -> dict[str, float]:
    path = harness.corpus_path(name)
    labels = harness.read(path, "labels")[np.asarray(harness.read(path).sum(1)).ravel() > 0]
    seconds = {}
    for peer, pipeline in atlas_peers.PEERS.items():
        started = time.perf_counter()
        answer = pipeline(path)
        seconds[peer] = time.perf_counter() - started
        print(
            f"{name}: {peer} {seconds[peer]:.1f} s, ARI {adjusted_rand_score(labels, answer.clusters):.3f}", flush=True
        )
    quicker = min(seconds.values())
    ways = {"one core": (1, 1), "two threads": (2, 1), "two ranks": (1, 2)}
    rounds = [  # in turn, since a shared host's speed drifts
        {way: harness.atlas(path, "--threads", threads, ranks=ranks) for way, (threads, ranks) in ways.items()}
        for _ in range(repeats)
    ]
    seconds |= {way: float(np.median([runs[way].seconds for runs in rounds])) for way in ways}
    ari = rounds[0]["one core"].summary["labels"]["ari"]
    one = seconds["one core"]
    print(
        f"{name}: aitch {one:.1f} s, ARI {ari:.3f}; {quicker / one:.1f} times the quicker "
        f"peer; two threads give {one / seconds['two threads']:.2f}, two ranks {one / seconds['two ranks']:.2f}",
        flush=True,
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["news20-bow", "fashion", "mnist"])
    parser.add_argument("--repeats", type=int, default=3, help="of aitch, whose median counts")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    warm_up_numba()
    harness.record("atlas-speed", {name: compare(name, options.repeats) for name in harness.available(options.corpora)})


if __name__ == "__main__":
    main()
