"""An atlas of an AnnData, put where scanpy looks for it."""

import itertools
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from . import _core
from ._atlas import Atlas
from ._calls import warn
from ._layers import is_anndata, table_of

GRAPHS = ("distances", "connectivities")
HEAT = "X_aitch_heat"


def annotate(adata: Any, layer: str | None = None, *, as_counts: bool = False, **parameters: Any) -> Atlas:
    """Does the work of scanpy's steps from normalising to UMAP, from raw counts and in place.

    It adds the fields of `aitch export`: `obs["aitch"]` has the clusters, `obsm["X_aitch"]` the map, and `obsp` and
    `uns["neighbors"]` the graph. A graph from another tool, and names that you gave to earlier clusters, are kept under
    names that end in `_before_aitch`. The counts are not changed.

    Parameters
    ----------
    adata : AnnData
    layer : str, optional
        The layer that has the raw counts, if `X` does not. "raw" stands for `adata.raw`. If `X` holds logarithms, a
        layer named `counts` is taken unasked; with none, they are undone.
    as_counts : bool, default=False
        Take the values as they are, though they look like logarithms.
    **parameters
        Those of `Atlas`, such as `batch_key`, `n_clusters`, or `show` for the report's columns of `obs`.

    Returns
    -------
    Atlas
        It has the markers, saves the report, and places new cells.

    Examples
    --------
    >>> from anndata import AnnData
    >>> shares = np.repeat([[6, 1, 1, 2], [1, 6, 2, 1]], [120, 80], axis=0) / 10
    >>> cells = AnnData(np.random.default_rng(0).multinomial(200, shares))
    >>> atlas = annotate(cells, n_clusters=2)
    >>> cells.obs["aitch"].value_counts().to_dict(), cells.obsm["X_aitch"].shape
    ({'0': 120, '1': 80}, (200, 2))
    """
    if not is_anndata(adata):
        raise ValueError(f"annotate takes an AnnData, not {type(adata).__name__}; for other tables, use aitch.Atlas")
    atlas = Atlas(**parameters)
    if atlas.comm is not None:
        raise ValueError("annotate puts the whole graph into one AnnData, so it takes no comm; use aitch.Atlas")
    with atlas._refitting() as runner:
        atlas._fit(runner, table_of(adata, layer, bool(as_counts)), None, adata.obs)
    _add_fields(adata, atlas)
    return atlas


def _free_ending(names: tuple[str, ...], taken: set[str]) -> str:
    endings = itertools.chain(["_before_aitch"], (f"_before_aitch_{number}" for number in itertools.count(2)))
    return next(end for end in endings if taken.isdisjoint(name + end for name in names))


def _set_aside_other_graph(adata: Any) -> None:
    """So that `neighbors_key="neighbors_before_aitch"`, and any other key that names its matrices, still find it."""
    ending = _free_ending((*GRAPHS, "neighbors"), {*adata.obsp, *adata.uns})
    moved = [graph for graph in GRAPHS if graph in adata.obsp]
    for graph in moved:
        adata.obsp[graph + ending] = adata.obsp[graph]
    if "neighbors" in adata.uns:
        adata.uns["neighbors" + ending] = {f"{graph}_key": graph for graph in moved} | dict(adata.uns["neighbors"])
    for entry, graph in itertools.product(adata.uns.values(), moved):
        if isinstance(entry, dict) and entry.get(f"{graph}_key") == graph:
            entry[f"{graph}_key"] = graph + ending


def _set_aside_own_names(adata: Any) -> None:
    """Clusters that aitch made are numbered, so anything else is the user's own work."""
    if "aitch" not in adata.obs:
        return
    earlier = adata.obs["aitch"]
    if isinstance(earlier.dtype, pd.CategoricalDtype) and all(str(name).isdigit() for name in earlier.cat.categories):
        return
    name = "aitch" + _free_ending(("aitch",), set(adata.obs))
    adata.obs[name] = earlier
    warn(f'obs["aitch"] has been edited, and is kept as obs["{name}"]')


def _add_fields(adata: Any, atlas: Atlas) -> None:
    result = atlas._files.result
    _set_aside_own_names(adata)
    colours, left_out = result.overview().colours, result.left_out()
    adata.obs["aitch"] = pd.Categorical.from_codes(atlas.labels_, [str(number) for number in range(len(colours))])
    if left_out.max() > 0:  # that a row was empty needs no column
        adata.obs["aitch_left_out"] = pd.Categorical.from_codes(left_out, _core.left_out_reasons)
    elif "aitch_left_out" in adata.obs:
        del adata.obs["aitch_left_out"]
    adata.uns.pop("aitch_colors", None)
    if len(set(colours)) == len(colours):  # scanpy has longer palettes
        adata.uns["aitch_colors"] = np.array(colours, dtype=object)
    adata.obsm["X_aitch"] = atlas.embedding_.copy()
    adata.obsm[HEAT] = np.nan_to_num(result.part("map").array("coordinates"))  # UMAP reads these, and refuses NaN

    if adata.uns.get("neighbors", {}).get("params", {}).get("use_rep") != HEAT:
        _set_aside_other_graph(adata)
    for name, arrays in zip(GRAPHS, result.graphs(), strict=True):
        adata.obsp[name] = sp.csr_matrix(arrays, shape=(adata.n_obs, adata.n_obs))
    count = atlas.neighbors_.shape[1] + 1  # scanpy counts the row itself
    parameters = {"n_neighbors": count, "method": "umap", "use_rep": HEAT, "metric": "euclidean"}
    adata.uns["neighbors"] = {f"{name}_key": name for name in GRAPHS} | {"params": parameters}
