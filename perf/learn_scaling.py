"""Time and memory of the default `learn` on one core, as rows, bins and non-zeros grow, and beside the exact graph.

perf/python.sh perf/learn_scaling.py [--only growth|fashion]
"""

import argparse
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
from harness import BINARY, ROOT, corpus_path

# Rows, bins and depth. The last two are sparse.
SHAPES = [(100_000, 200, 5000), (1_000_000, 200, 5000), (10_000, 10_000, 100), (10_000, 100_000, 100)]


@dataclass
class Cost:
    cpu_seconds: float
    peak_megabytes: float


def run(*arguments: object) -> Cost:
    command = [str(part) for part in (ROOT / "jobs/local-mpirun.sh", 1, BINARY, *arguments, "--force", "--quiet")]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {' '.join(command)}")
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def growth(folder: Path) -> None:
    corpus, model = folder / "corpus.h5", folder / "model.h5"
    print("| rows | bins | values a row | reading, CPU s | the rest, CPU s | peak, MB |")
    print("|---:" * 6 + "|")
    for rows, bins, depth in SHAPES:
        run("synth", "-o", corpus, "--rows", rows, "--bins", bins, "--depth", depth)
        with h5py.File(corpus) as file:
            values = len(file["X/data"]) / rows if isinstance(file["X"], h5py.Group) else bins
        reading = run("learn", corpus, "-o", model, "--steps", 0, "--select", "none").cpu_seconds
        cost = run("learn", corpus, "-o", model)
        times = f"{reading:.1f} | {cost.cpu_seconds - reading:.1f}"
        print(f"| {rows:,} | {bins:,} | {values:.0f} | {times} | {cost.peak_megabytes:.0f} |", flush=True)


def fashion(folder: Path) -> None:
    model = folder / "fashion.h5"
    learn = run("learn", corpus_path("fashion"), "-o", model).cpu_seconds
    graph = run("knn", corpus_path("fashion"), "-m", model, "--search", "exact", "-o", folder / "graph.h5").cpu_seconds
    print(f"Fashion-MNIST, CPU seconds: learn {learn:.1f}, exact graph {graph:.1f}, ratio {learn / graph:.2f}")


def main() -> None:
    parts = {"growth": growth, "fashion": fashion}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=list(parts))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in [options.only] if options.only else parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
