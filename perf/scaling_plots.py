#!/usr/bin/python3
"""Turns a scaling study, FOLDER/*/summary.json, into a table and plots of speed-up, efficiency and phases.

A study is strong if all its runs have the same rows, and else weak. Either way, speed-up is rows a second over those
of the run with the fewest ranks, times that run's ranks.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

KINDS = ["own_work", "repeated_work", "messages", "waiting"]


@dataclass
class Run:
    ranks: int
    rows: int
    seconds: float
    bytes_exchanged: int
    phases: dict[str, float]  # mean seconds over the ranks
    profile: list[dict[str, Any]]  # version 0.1 wrote none


def read_run(path: Path, depth: int) -> Run:
    summary = json.loads(path.read_text())
    performance = summary["performance"]
    times = {phase["name"]: phase["seconds"]["mean"] for phase in performance["phases"]}
    phases = {name: seconds for name, seconds in times.items() if name.count("/") < depth}
    for name in list(phases):
        if "/" in name:
            phases[name.rpartition("/")[0]] -= times[name]
    totals = performance["ranks"], summary["data"]["rows"], performance["seconds"], performance["bytes_exchanged"]
    return Run(*totals, phases, performance.get("profile", []))


def efficiency(run: Run, base: Run) -> float:
    return (run.rows / run.seconds / run.ranks) / (base.rows / base.seconds / base.ranks)


def main_phases(runs: list[Run], count: int) -> list[str]:
    """Those that take the largest share of some run, in the order in which they run."""
    names = list(dict.fromkeys(name for run in runs for name in run.phases))
    largest = sorted(names, key=lambda name: -max(run.phases.get(name, 0) / run.seconds for run in runs))[:count]
    return [name for name in names if name in largest]


def title_of(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def seconds_of(run: Run, kind: str) -> float:
    return sum(phase[kind] for phase in run.profile)


def print_profile(run: Run, base: Run) -> None:
    """Each phase in milliseconds, beside what it would take if it scaled perfectly from the base."""
    scale = run.rows / run.ranks / (base.rows / base.ranks)
    ideal = {phase["name"]: scale * sum(phase[kind] for kind in KINDS) for phase in base.profile}
    print(f"\n{f'On {run.ranks} ranks, ms':32}", *(f"{title_of(name):>13}" for name in ["ideal", *KINDS]))
    for phase in run.profile:
        times = [ideal.get(phase["name"], 0), *(phase[kind] for kind in KINDS)]
        print(f"{phase['name']:32}", *(f"{1000 * seconds:13.1f}" for seconds in times))


def print_table(runs: list[Run], phases: list[str]) -> None:
    lines = {
        "Ranks": [f"{run.ranks}" for run in runs],
        "---": ["---:"] * len(runs),
        "Rows": [f"{run.rows:,}" for run in runs],
        "Seconds": [f"{run.seconds:.2f}" for run in runs],
        "Efficiency": [f"{efficiency(run, runs[0]):.0%}" for run in runs],
        "GB exchanged": [f"{run.bytes_exchanged / 1e9:.1f}" for run in runs],
    }
    for kind in KINDS:
        lines[f"{title_of(kind)}, s"] = [f"{seconds_of(run, kind):.3f}" for run in runs]
    for name in phases:
        lines[f"`{name}`, s"] = [f"{run.phases.get(name, 0):.3f}" for run in runs]
    for name, cells in lines.items():
        print(f"| {name} | {' | '.join(cells)} |")


def draw_stack(axes: Axes, runs: list[Run], seconds: dict[str, list[float]], title: str) -> None:
    below = [0.0] * len(runs)
    for name, times in seconds.items():
        heights = [time * run.ranks / run.rows * 1e6 for time, run in zip(times, runs, strict=True)]
        axes.bar([str(run.ranks) for run in runs], heights, bottom=below, label=name)
        below = [sum(pair) for pair in zip(below, heights, strict=True)]
    axes.set(xlabel="ranks", ylabel="core-microseconds a row", title=f"{title} (level is ideal)")
    handles, labels = axes.get_legend_handles_labels()
    axes.legend(handles[::-1], labels[::-1], loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)


def draw(runs: list[Run], phases: list[str], title: str) -> Figure:
    figure = Figure(figsize=(11, 7.5), layout="constrained")
    figure.suptitle(title)
    (left, right), (lower_left, lower_right) = figure.subplots(2, 2)
    ranks = [run.ranks for run in runs]
    left.loglog(ranks, ranks, ":", color="grey", label="ideal")
    left.loglog(ranks, [efficiency(run, runs[0]) * run.ranks for run in runs], "o-", label="aitch")
    left.set_title("Speed-up")
    left.set_yticks(ranks, labels=map(str, ranks))
    left.legend(frameon=False)
    right.semilogx(ranks, [100 * efficiency(run, runs[0]) for run in runs], "o-")
    right.axhline(100, linestyle=":", color="grey")
    right.set(title="Efficiency, %", ylim=(0, None))
    for axes in (left, right):
        axes.set_xticks(ranks, labels=map(str, ranks))
        axes.set_xlabel("ranks")
        axes.minorticks_off()
    by_phase = {name: [run.phases.get(name, 0) for run in runs] for name in phases}
    by_phase["the rest"] = [run.seconds - sum(run.phases.get(name, 0) for name in phases) for run in runs]
    draw_stack(lower_left, runs, by_phase, "Phases")
    draw_stack(lower_right, runs, {title_of(kind): [seconds_of(run, kind) for run in runs] for kind in KINDS}, "Kinds")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("-o", "--output", type=Path, help="the picture (FOLDER/scaling.png)")
    parser.add_argument("--simulated", action="store_true", help="label the picture as simulated")
    parser.add_argument("--depth", type=int, default=2, help="how deep to go into nested phases")
    parser.add_argument("--phases", type=int, default=9, help="how many phases to show")
    parser.add_argument("--profile", action="store_true", help="split every phase of every run by kind of work")
    arguments = parser.parse_args()
    paths = arguments.folder.glob("*/summary.json")
    runs = sorted((read_run(path, arguments.depth) for path in paths), key=lambda run: run.ranks)
    if len({run.ranks for run in runs}) < 2:
        parser.error(f"{arguments.folder}/*/summary.json must cover two numbers of ranks or more")

    phases = main_phases(runs, arguments.phases)
    print_table(runs, phases)
    for run in runs[1:] if arguments.profile else []:
        print_profile(run, runs[0])
    if len({run.rows for run in runs}) == 1:
        title = f"Strong scaling on {runs[0].rows:,} rows"
    else:
        title = f"Weak scaling from {runs[0].rows // runs[0].ranks:,} rows a rank"
    picture = arguments.output or arguments.folder / "scaling.png"
    draw(runs, phases, title + (" (simulated)" if arguments.simulated else "")).savefig(picture, dpi=90)
    print(f"Wrote {picture}")


if __name__ == "__main__":
    main()
