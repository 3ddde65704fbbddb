"""An atlas of an AnnData, put where scanpy looks for it."""

import itertools
import warnings
from typing import Any

import numpy as np
import scipy.sparse as sp

from ._atlas import Atlas
from ._calls import engine, warn
from ._files import ResultFiles
from ._rows import Table, as_matrix, borrow

SAMPLED_ROWS = 200
GRAPHS = ("distances", "connectivities")


def annotate(adata: Any, layer: str | None = None, **parameters: Any) -> Atlas:
    """Does the work of scanpy's steps from normalising to UMAP, from raw counts and in place.

    It adds the fields of `aitch export`: `obs["aitch"]` has the clusters, `obsm["X_aitch"]` the map, and `obsp` and
    `uns["neighbors"]` the graph. A graph from another tool is kept under names that end in `_before_aitch`. The counts
    are not changed.

    Parameters
    ----------
    adata : AnnData
    layer : str, optional
        The layer that has the raw counts, if `X` does not. "raw" stands for `adata.raw`.
    **parameters
        Those of `Atlas`, such as `n_clusters`.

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
    if not hasattr(adata, "obs_names"):
        raise ValueError(f"annotate takes an AnnData, not {type(adata).__name__}; for other tables, use aitch.Atlas")
    atlas = Atlas(**parameters)
    matrices = _matrices(adata)
    if layer not in matrices:
        missing = "X" if layer is None else f"layer {layer!r}"
        raise ValueError(f"adata has no {missing}. {_advice(matrices, layer)}")
    _check_counts(adata, matrices, layer)
    genes = (adata.raw if layer == "raw" and layer not in adata.layers else adata).var_names
    counts = matrices[layer]
    table = Table(counts.to_memory() if hasattr(counts, "to_memory") else counts, adata.obs_names, genes)
    atlas.fit(table, metadata=adata.obs.drop(columns="aitch", errors="ignore"))
    _add_fields(adata, _exported(atlas))
    return atlas


def _matrices(adata: Any) -> dict[str | None, Any]:
    found = {None: adata.X, "raw": None if adata.raw is None else adata.raw.X} | dict(adata.layers)
    return {name: matrix for name, matrix in found.items() if matrix is not None}


def _first_rows(matrix: Any) -> tuple[Any, Any]:
    """As a matrix, and as its stored values."""
    rows = as_matrix(matrix[:SAMPLED_ROWS])
    return rows, rows.data if sp.issparse(rows) else rows


def _has_whole_counts(matrix: Any) -> bool:
    values = _first_rows(matrix)[1]
    return bool(np.all((values >= 0) & (values % 1 == 0)))


def _layers_of_counts(matrices: dict[str | None, Any], but: str | None) -> list[str]:
    """As arguments of annotate."""
    return [f"layer={name!r}" for name, matrix in matrices.items() if name != but and _has_whole_counts(matrix)]


def _advice(matrices: dict[str | None, Any], layer: str | None) -> str:
    if choices := _layers_of_counts(matrices, layer):
        return f"Give {' or '.join(choices)}, where there are whole counts."
    return (
        "No other layer has whole counts. Keep the raw counts before normalising, with adata.layers['counts'] = "
        "adata.X.copy(), and give layer='counts'."
    )


def _check_counts(adata: Any, matrices: dict[str | None, Any], layer: str | None) -> None:
    """Fractions are no fault in themselves: shares and estimated counts have them."""
    if _has_whole_counts(matrices[layer]):
        return
    name = "adata.X" if layer is None else f"the layer {layer!r}"
    rows, values = _first_rows(matrices[layer])
    if np.any(values < 0):
        raise ValueError(f"{name} has negative values, and so is not counts. {_advice(matrices, layer)}")
    if layer is not None:
        return
    if "log1p" in adata.uns or borrow(rows, rows).look_logged():
        remedy = "" if _layers_of_counts(matrices, layer) else " If they are lost, np.expm1(adata.X) can stand in."
        raise ValueError(f"{name} holds logarithms, and not counts. {_advice(matrices, layer)}{remedy}")
    if _layers_of_counts(matrices, layer):
        warn(f"{name} does not hold whole counts, and may have been normalised. {_advice(matrices, layer)}")


def _exported(atlas: Atlas) -> Any:
    from anndata import read_h5ad

    files = ResultFiles()
    with engine("annotate", verbose=atlas.verbose, n_jobs=1) as runner:
        runner.export(atlas._files.folder, files.path("atlas.h5ad"))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* names are not unique")  # the user has been told of their own AnnData
        return read_h5ad(files.path("atlas.h5ad"))


def _set_aside_other_graph(adata: Any) -> None:
    """So that `neighbors_key="neighbors_before_aitch"` still finds it."""
    endings = itertools.chain(["_before_aitch"], (f"_before_aitch_{number}" for number in itertools.count(2)))
    taken = {*adata.obsp, *adata.uns}
    ending = next(end for end in endings if taken.isdisjoint(name + end for name in (*GRAPHS, "neighbors")))
    moved = [graph for graph in GRAPHS if graph in adata.obsp]
    for graph in moved:
        adata.obsp[graph + ending] = adata.obsp[graph]
    if "neighbors" in adata.uns:
        adata.uns["neighbors" + ending] = {**adata.uns["neighbors"], **{f"{name}_key": name + ending for name in moved}}


def _add_fields(adata: Any, exported: Any) -> None:
    adata.obs["aitch"] = exported.obs["aitch"].array
    made_by = adata.uns.get("neighbors", {}).get("params", {}).get("use_rep")
    if made_by != exported.uns["neighbors"]["params"]["use_rep"]:
        _set_aside_other_graph(adata)
    adata.uns.pop("aitch_colors", None)  # with many clusters there are none, and earlier ones would be too few
    for group in ("obsm", "obsp", "uns"):
        for name, value in getattr(exported, group).items():
            getattr(adata, group)[name] = value
