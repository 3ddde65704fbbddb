"""The counts of an AnnData, in whichever of its matrices they are."""

import re
from typing import Any

import numpy as np
import scipy.sparse as sp

from . import _core
from ._calls import warn
from ._rows import Counts, Table, as_matrix, borrow

SAMPLED_ROWS = 200


def is_anndata(X: Counts) -> bool:
    return hasattr(X, "obs_names")


def unchanged_file_of(X: Counts) -> str | None:
    """The file of a backed AnnData, if reading that gives the same rows, names and columns."""
    if not is_anndata(X) or not X.isbacked or X.is_view or X.file["X"].file.mode != "r":
        return None
    import anndata

    stored = anndata.read_h5ad(X.filename, backed="r")
    same = stored.obs.equals(X.obs) and stored.var.equals(X.var) and set(stored.layers) == set(X.layers)
    stored.file.close()
    return str(X.filename) if same else None


def as_table(X: Counts) -> Counts:
    """An AnnData becomes a Table, and anything else stays as it is."""
    return table_of(X) if is_anndata(X) else X


def table_of(adata: Any, layer: str | None = None, as_counts: bool = False) -> Table:
    found = {None: adata.X, "raw": None if adata.raw is None else adata.raw.X} | dict(adata.layers)
    matrices = {name: matrix for name, matrix in found.items() if matrix is not None}
    if layer not in matrices:
        raise ValueError(f"adata has no {'X' if layer is None else f'layer {layer!r}'}. {_advice(matrices, layer)}")
    if not as_counts and not _has_whole_counts(matrices[layer]):
        layer = _layer_for_fractions(adata, matrices, layer)
    genes = (adata.raw if layer == "raw" and layer not in adata.layers else adata).var
    counts = matrices[layer]
    return Table(
        counts.to_memory() if hasattr(counts, "to_memory") else counts,
        adata.obs_names,
        genes.index,
        feature_descriptions=_first_column(genes, _core.symbol_columns),
        feature_ids=_first_column(genes, _core.id_columns),
        as_counts=as_counts,
    )


def _first_column(genes: Any, headings: list[str]) -> Any:
    columns = {re.sub(r"[\W_]", "", str(name)).lower(): name for name in reversed(genes.columns)}
    heading = next((heading for heading in headings if heading in columns), None)
    if heading is None:
        return None
    texts = genes[columns[heading]].astype(object).fillna("").astype(str).to_numpy()
    return None if np.array_equal(texts, genes.index) else texts


def _first_rows(matrix: Any) -> tuple[Any, Any]:
    """As a matrix, and as its stored values."""
    rows = as_matrix(matrix[:SAMPLED_ROWS])
    return rows, rows.data if sp.issparse(rows) else rows


def _has_whole_counts(matrix: Any) -> bool:
    values = _first_rows(matrix)[1]
    return bool(np.all((values >= 0) & (values % 1 == 0)))


def _layers_of_counts(matrices: dict[str | None, Any], but: str | None) -> list[str | None]:
    return [name for name, matrix in matrices.items() if name != but and _has_whole_counts(matrix)]


def _advice(matrices: dict[str | None, Any], layer: str | None) -> str:
    if choices := _layers_of_counts(matrices, layer):
        return f"Give {' or '.join(f'layer={name!r}' for name in choices)} to annotate, where there are whole counts."
    return (
        "No other layer has whole counts. Keep the raw counts before normalising, with adata.layers['counts'] = "
        "adata.X.copy()."
    )


def _layer_for_fractions(adata: Any, matrices: dict[str | None, Any], layer: str | None) -> str | None:
    """Fractions are no fault in themselves: shares and estimated counts have them. The engine undoes logarithms."""
    first, values = _first_rows(matrices[layer])
    rows = borrow(first, first)
    rows.says_logged = layer is None and "log1p" in adata.uns
    negative, logged = bool(np.any(values < 0)), rows.logarithms()
    others = [] if layer is not None else [str(name) for name in _layers_of_counts(matrices, layer)]
    if (negative or logged) and (plain := _core.plain_layer_of_counts(others)):
        warn(f"adata.X holds {'negative values' if negative else 'logarithms'}, so the counts are taken from {plain!r}")
        return plain
    name = "adata.X" if layer is None else f"the layer {layer!r}"
    if negative:
        raise ValueError(f"{name} has negative values, and so is not counts. {_advice(matrices, layer)}")
    if logged == "likely":
        raise ValueError(
            f"{name} holds logarithms, which aitch cannot undo. {_advice(matrices, layer)} If they are amounts as "
            "they stand, give as_counts=True."
        )
    if others and not logged:
        warn(f"{name} does not hold whole counts, and may have been normalised. {_advice(matrices, layer)}")
    return layer
