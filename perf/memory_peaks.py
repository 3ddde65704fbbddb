#!/usr/bin/python3
"""Peak memory of each command on a generated corpus of 200 bins, beside its bound.

The default corpus takes 4 GB of disk, its mapped copy as much again, and the main job about 10 GB of memory in all.
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

import h5py

ROOT = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("AITCH_BINARY", ROOT / "build" / "aitch")).resolve()
BINS = 200
STREAMING_MEGABYTES = 500


def measure(arguments: list[object], output: Path, ranks: int, bound_megabytes: float) -> bool:
    """Prints the peak of the fullest rank, which is the kernel's high-water mark of its resident memory."""
    launch = [ROOT / "jobs" / "local-mpirun.sh", ranks, BINARY, *arguments, "-o", output]
    subprocess.run(list(map(str, launch)), check=True)
    if output.is_dir():
        summary = json.loads((output / "summary.json").read_text())
    else:
        with h5py.File(output) as file:
            summary = json.loads(file.attrs["summary"])
    peak = summary["performance"]["peak_memory_bytes"] / 1e6
    print(f"PEAK {arguments[0]} on {ranks}: {peak:.0f} MB, of {bound_megabytes:.0f} MB allowed", flush=True)
    return peak <= bound_megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--ranks", type=int, default=8)
    parser.add_argument("--folder", type=Path, help="keep the files here")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        corpus, model, mapped = folder / "corpus.h5", folder / "model.h5", folder / "mapped.h5"
        budget = ["--memory", f"{STREAMING_MEGABYTES}M"]
        shard_megabytes = 4 * BINS * arguments.rows / arguments.ranks / 1e6
        within = [
            measure(["synth", "--rows", arguments.rows, "--bins", BINS, *budget], corpus, 1, STREAMING_MEGABYTES),
            measure(["learn", corpus, *budget], model, 1, STREAMING_MEGABYTES),
            measure(["transform", corpus, "-m", model, *budget], mapped, 1, STREAMING_MEGABYTES),
        ]
        mapped.unlink()
        within.append(measure(["run", corpus], folder / "run", arguments.ranks, 2.5 * shard_megabytes + 200))
    if not all(within):
        raise SystemExit("a bound was passed")


if __name__ == "__main__":
    main()
