#!/usr/bin/python3
"""A scaling study on simulated ranks. It keeps the summary of the middle run at each number of ranks in
perf/out/study-COMMAND or weak-COMMAND, beside those of earlier calls, for perf/scaling_plots.py. A run takes at least
as long as all its ranks' work together, so give one or two numbers at a time."""

import argparse
import json
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import harness

KINDS = ["own_work", "repeated_work", "messages", "waiting"]
OUTPUT = harness.OUT / "simulated"

Summary = dict[str, Any]


def simulated(command: str, ranks: int, corpus: Path) -> Summary:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    launch = [harness.ROOT / "perf" / "simulate.sh", ranks, "aitch", command, corpus, "-o", OUTPUT]
    subprocess.run(list(map(str, launch)), check=True, stdout=subprocess.DEVNULL)
    return json.loads((OUTPUT / "summary.json").read_text())


def real(command: str, ranks: int, corpus: Path) -> Summary:
    shutil.rmtree(OUTPUT, ignore_errors=True)
    return harness.aitch(command, corpus, output=OUTPUT, ranks=ranks).summary


def middle_run(title: str, runs: list[Summary]) -> Summary:
    """Prints every run's time, and how the middle one spent it."""
    runs = sorted(runs, key=lambda summary: summary["performance"]["seconds"])
    middle = runs[len(runs) // 2]
    times = ", ".join(f"{summary['performance']['seconds']:.2f}" for summary in runs)
    parts = (f"{kind} {sum(phase[kind] for phase in middle['performance']['profile']):.2f}" for kind in KINDS)
    print(f"{title}: {times} s; {', '.join(parts)}", flush=True)
    return middle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["run", "atlas"])
    parser.add_argument("ranks", type=int, nargs="+")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--weak", action="store_true", help="give each rank that many rows")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--real", action="store_true", help="also run on real ranks, to check the simulator")
    arguments = parser.parse_args()
    ways: list[Callable[[str, int, Path], Summary]] = [simulated, real] if arguments.real else [simulated]
    cases = [(way, ranks) for ranks in arguments.ranks for way in ways]
    # The cases take turns, so that all meet the same moods of the machine.
    corpora = {ranks: harness.generated(arguments.rows * (ranks if arguments.weak else 1)) for ranks in arguments.ranks}
    rounds = [[way(arguments.command, ranks, corpora[ranks]) for way, ranks in cases] for _ in range(arguments.runs)]
    for (way, ranks), *runs in zip(cases, *rounds, strict=True):
        middle = middle_run(f"{ranks} {way.__name__} ranks", runs)
        if not arguments.real:
            folder = harness.OUT / f"{'weak' if arguments.weak else 'study'}-{arguments.command}" / str(ranks)
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "summary.json").write_text(json.dumps(middle))


if __name__ == "__main__":
    main()
