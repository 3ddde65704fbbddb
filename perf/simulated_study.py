#!/usr/bin/python3
"""A strong scaling study on simulated ranks. It keeps the summary of the middle run at each number of ranks in
perf/out/study-COMMAND, beside those of earlier calls, for perf/scaling_plots.py. A run takes as long as all its ranks'
work together, so give one or two numbers at a time."""

import argparse
import json
import shutil
import subprocess

import harness


def simulate(command: str, ranks: int, rows: int) -> dict:
    output = harness.OUT / "simulated"
    shutil.rmtree(output, ignore_errors=True)
    launch = [harness.ROOT / "perf" / "simulate.sh", ranks, "aitch", command, harness.generated(rows), "-o", output]
    subprocess.run(list(map(str, launch)), check=True, stdout=subprocess.DEVNULL)
    return json.loads((output / "summary.json").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=["run", "atlas"])
    parser.add_argument("ranks", type=int, nargs="+")
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    for ranks in arguments.ranks:
        runs = [simulate(arguments.command, ranks, arguments.rows) for _ in range(arguments.runs)]
        runs.sort(key=lambda summary: summary["performance"]["seconds"])
        print(f"{ranks} ranks:", *(f"{summary['performance']['seconds']:.2f} s" for summary in runs), flush=True)
        folder = harness.OUT / f"study-{arguments.command}" / str(ranks)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "summary.json").write_text(json.dumps(runs[len(runs) // 2]))


if __name__ == "__main__":
    main()
