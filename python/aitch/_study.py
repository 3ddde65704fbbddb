"""A study's rows with what is known of them, from files or from memory."""

import os
from collections.abc import Iterable
from typing import Any

import pandas as pd

from . import _core
from ._files import FilePath
from ._layers import unchanged_file_of
from ._ranks import Ranks
from ._rows import Counts, are_paths, are_texts, borrow, texts_of


def without_matrix(
    X: Counts, metadata: pd.DataFrame | None, samples: FilePath | None, ranks: Ranks | None
) -> _core.Histograms | None:
    """Files or raw texts; None if the rows are counts in memory."""
    if metadata is None and (path := unchanged_file_of(X)):
        X = [path]
    if samples is not None and X is not None:
        raise ValueError("samples lists the files; give no X beside it")
    if are_texts(X):
        columns = _checked(metadata, len(X), list(map(str, X.index)) if isinstance(X, pd.Series) else [])
        return texts_of(X, alike_on_all(ranks, columns))
    if samples is None and not are_paths(X):
        return None
    if metadata is not None:
        raise ValueError("metadata does not go with a list of files, which bring their own columns")
    reading = _core.Reading()
    reading.samples = os.fspath(samples or "")
    return _core.Histograms.files([os.fspath(path) for path in X or ()], reading)


def columns_of(X: Counts, matrix: Any, metadata: Any) -> list[tuple[Any, Any]]:
    return [] if metadata is None else _checked(metadata, matrix.shape[0], borrow(X, matrix).sample_names)


def alike_on_all(ranks: Ranks | None, columns: Iterable[tuple[Any, Any]]) -> list[tuple[Any, Any]]:
    """Gives a column the same categories on all ranks, as the whole table would have them. It is collective."""
    if ranks is None:
        return list(columns)
    own = [(name, pd.Series(values)) for name, values in columns]
    kinds = ranks.share(
        [values.iloc[:1] if values.dtype.kind in "iuf" else values.drop_duplicates() for _, values in own]
    )
    if len(set(map(len, kinds))) > 1:
        raise ValueError("the ranks differ in their columns of metadata")
    alike = []
    for (name, values), parts in zip(own, zip(*kinds, strict=True), strict=True):
        whole = pd.concat([part for part in parts if len(part)] or parts)
        alike.append((name, values.astype(float if whole.dtype.kind in "iuf" else whole.astype("category").dtype)))
    return alike


def _checked(metadata: Any, count: int, names: list[str]) -> list[tuple[Any, Any]]:
    if metadata is None:
        return []
    if not isinstance(metadata, pd.DataFrame) or len(metadata) != count:
        raise ValueError(f"metadata must be a DataFrame with a line for each of the {count} rows of X")
    if names and not metadata.index.equals(pd.RangeIndex(count)) and list(map(str, metadata.index)) != names:
        raise ValueError("metadata does not name the rows of X in their order; give metadata.loc[names]")
    return list(metadata.items())
