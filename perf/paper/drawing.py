"""Draws the results of figures.py, and prints them as tables."""

import io
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

GREY = "#999999"
COLOURS = {
    "cosine": GREY,
    "hellinger": "#000000",
    "pfim": "#56b4e9",
    "le-cuturi": "#0072b2",
    "auto": "#d55e00",
    "lmnn": "#cc79a7",
    "hellinger-lmnn": "#009e73",
}


def save_small(figure: Figure, path: Path) -> None:
    drawn = io.BytesIO()
    figure.savefig(drawn, dpi=100)
    Image.open(drawn).convert("RGB").quantize(64, Image.Quantize.FASTOCTREE).save(path, optimize=True)


def print_table(heading: list[str], rows: list[list[str]]) -> None:
    print("\n" + "\n".join("| " + " | ".join(row) + " |" for row in [heading, ["---"] * len(heading), *rows]))


def draw_clustering(results: dict[str, Any], path: Path) -> None:
    """`results[corpus][metric][score]` lists the runs."""
    figure = Figure(figsize=(13, 10.5), layout="constrained")
    metrics = list(next(iter(results.values())))
    panels = figure.subplots(len(results) // 2, 4, sharey=True).reshape(-1, 2)
    for pair, (corpus, runs) in zip(panels, results.items(), strict=True):
        for axes, (score, title) in zip(pair, (("f_beta", "F-beta"), ("ari", "ARI")), strict=True):
            boxes = axes.boxplot(
                [runs[metric][score] for metric in metrics],
                positions=-np.arange(len(metrics)),
                orientation="horizontal",
                patch_artist=True,
                medianprops={"color": "black"},
                flierprops={"markersize": 2},
            )
            for box, metric in zip(boxes["boxes"], metrics, strict=True):
                box.set_facecolor(COLOURS[metric] if metric in ("pfim", "le-cuturi", "auto") else "#dddddd")
            axes.axvline(np.median(runs["hellinger"][score]), color=GREY, linestyle=":", zorder=0)
            axes.set_title(f"{corpus}: {title}", fontsize=11)
    panels[0, 0].set_yticks(-np.arange(len(metrics)), metrics)
    save_small(figure, path)

    def medians(corpus: str, metric: str) -> str:
        return ", ".join(f"{100 * np.median(results[corpus][metric][score]):.1f}" for score in ("f_beta", "ari"))

    print_table(["F-beta, ARI", *results], [[name, *(medians(corpus, name) for corpus in results)] for name in metrics])


def draw_search(results: dict[str, list[Any]], fixed: dict[str, str], path: Path) -> None:
    """`results[corpus][repetition][metric][varied]` maps bits or epsilon to an accuracy; `fixed` has the other."""
    figure = Figure(figsize=(11, 0.5 + 3.5 * len(results)), layout="constrained")
    for pair, (corpus, repetitions) in zip(
        figure.subplots(len(results), 2).reshape(-1, 2), results.items(), strict=True
    ):
        for axes, varied in zip(pair, fixed, strict=True):
            rows = []
            for metric, curves in repetitions[0].items():
                steps = list(curves[varied])
                means = [100 * np.mean([one[metric][varied][step] for one in repetitions]) for step in steps]
                style = "s--" if "lmnn" in metric else "o-"
                axes.plot(list(map(float, steps)), means, style, color=COLOURS[metric], label=metric, markersize=4)
                rows.append([metric, *(f"{mean:.1f}" for mean in means)])
            axes.set(title=f"{corpus}, {fixed[varied]}", xlabel=varied, ylabel="7-NN accuracy, %")
            axes.grid(color="#eeeeee")
            print_table([f"{corpus}, by {varied}", *steps], rows)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=len(COLOURS))
    save_small(figure, path)
