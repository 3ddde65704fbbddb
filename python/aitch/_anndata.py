"""An atlas of an AnnData, put where scanpy looks for it."""

import itertools
import warnings
from typing import Any

import pandas as pd

from ._atlas import Atlas
from ._calls import engine, warn
from ._files import ResultFiles
from ._layers import is_anndata, table_of

GRAPHS = ("distances", "connectivities")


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
        Those of `Atlas`, such as `n_clusters`, or `show` for the columns of `obs` that the report may hold.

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
    atlas = Atlas(**parameters)._fit(table_of(adata, layer, bool(as_counts)), None, adata.obs)
    _add_fields(adata, _exported(atlas))
    return atlas


def _exported(atlas: Atlas) -> Any:
    from anndata import read_h5ad

    files = ResultFiles()
    with engine("annotate", verbose=atlas.verbose, n_jobs=1) as runner:
        runner.export(atlas._files.folder, files.path("atlas.h5ad"))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* names are not unique")  # the user has been told of their own AnnData
        return read_h5ad(files.path("atlas.h5ad"))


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


def _add_fields(adata: Any, exported: Any) -> None:
    _set_aside_own_names(adata)
    for name in ("aitch", "aitch_left_out"):
        if name in exported.obs:
            adata.obs[name] = exported.obs[name].array
        elif name in adata.obs:
            del adata.obs[name]
    made_by = adata.uns.get("neighbors", {}).get("params", {}).get("use_rep")
    if made_by != exported.uns["neighbors"]["params"]["use_rep"]:
        _set_aside_other_graph(adata)
    adata.uns.pop("aitch_colors", None)  # with many clusters there are none, and earlier ones would be too few
    for group in ("obsm", "obsp", "uns"):
        for name, value in getattr(exported, group).items():
            getattr(adata, group)[name] = value
