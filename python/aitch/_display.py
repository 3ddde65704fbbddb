"""An atlas in a notebook, and in matplotlib."""

import base64
import html
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from . import _core

MOST_LISTED_CLUSTERS = 40
LINES_IN_LEGEND = 20
MISSING_COLOUR = "#cccccc"


def atlas_html(atlas: _core.Result, labels: NDArray[Any]) -> str:
    """The report's first sentences and its map. As an image, the map cannot clash with another on the page."""
    overview = atlas.overview()
    picture = base64.b64encode(atlas.pages()["map.svg"].encode(errors="replace")).decode()
    sizes = np.bincount(labels[labels >= 0], minlength=len(overview.markers))
    lines = "".join(
        f'<tr><td>{cluster}</td><td>{sizes[cluster]:,}</td><td style="text-align:left">'
        f"{html.escape(', '.join(markers))}</td></tr>"
        for cluster, markers in enumerate(overview.markers[:MOST_LISTED_CLUSTERS])
    )
    return (
        f'<div style="max-width:720px"><p>{html.escape(" ".join(overview.sentences))}</p>'
        f'<img style="max-width:100%" alt="The map, coloured by cluster" src="data:image/svg+xml;base64,{picture}">'
        "<details><summary>Sizes and markers</summary><table>"
        f'<tr><th>Cluster</th><th>Rows</th><th style="text-align:left">Markers</th></tr>{lines}</table></details>'
        "<p><small><code>save(folder)</code> writes the whole report.</small></p></div>"
    )


def plot_map(places: NDArray[Any], labels: NDArray[Any], overview: _core.Overview, color: Any, ax: Any) -> Any:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("plot() needs matplotlib; install it with: pip install matplotlib") from error
    if color is not None and np.shape(color) != labels.shape:
        raise ValueError(f"color must have a category or a number for each of the {len(labels)} rows")
    if ax is None:
        ax = pyplot.subplots(figsize=(8, 5.5), layout="constrained")[1]
    style = {"s": np.clip(30_000 / len(places), 1, 40), "linewidths": 0, "rasterized": len(places) > 10_000}
    if color is None:
        names = [f"{cluster}: {', '.join(markers[:2])}" for cluster, markers in enumerate(overview.markers)]
        _draw_groups(ax, places, labels, names, overview.colours, style)
        _number_clusters(ax, places, labels)
    elif (values := pd.Series(color)).dtype.kind in "iuf":
        ax.figure.colorbar(ax.scatter(*places.T, c=values.to_numpy(float, na_value=np.nan), **style), shrink=0.6)
    else:
        groups = values.astype("category").cat
        palette = pyplot.get_cmap("tab10" if len(groups.categories) <= 10 else "tab20")
        colours = [palette(group % palette.N) for group in range(len(groups.categories))]
        _draw_groups(ax, places, groups.codes.to_numpy(), list(map(str, groups.categories)), colours, style)
    ax.set_aspect("equal")
    ax.set_axis_off()
    return ax


def _draw_groups(
    ax: Any, places: NDArray[Any], groups: NDArray[Any], names: list[str], colours: list[Any], style: dict[str, Any]
) -> None:
    from matplotlib.colors import to_rgba_array
    from matplotlib.lines import Line2D

    ax.scatter(*places.T, c=to_rgba_array([*colours, MISSING_COLOUR])[groups], **style)
    listed = [name.replace("$", r"\$") for name in names[:MOST_LISTED_CLUSTERS]]  # or else they start mathematics
    dots = [Line2D([], [], marker="o", linestyle="", color=colour) for colour in colours[: len(listed)]]
    columns = 1 + (len(listed) > LINES_IN_LEGEND)
    ax.legend(dots, listed, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize="small", ncols=columns)


def _number_clusters(ax: Any, places: NDArray[Any], labels: NDArray[Any]) -> None:
    disc = {"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}
    for cluster in np.unique(labels[labels >= 0]):
        middle = np.median(places[labels == cluster], axis=0)
        ax.text(*middle, str(cluster), ha="center", va="center", fontsize="small", weight="bold", bbox=disc)
