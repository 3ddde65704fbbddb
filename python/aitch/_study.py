"""A study's rows with what is known of them, from files or from memory."""

import os
from typing import Any

import pandas as pd

from . import _core
from ._files import FilePath
from ._layers import unchanged_file_of
from ._rows import Counts, borrow


def files_of(X: Counts, metadata: pd.DataFrame | None, samples: FilePath | None) -> _core.Histograms | None:
    """None if the rows are in memory."""
    if metadata is None and (path := unchanged_file_of(X)):
        X = [path]
    listed = isinstance(X, list | tuple) and bool(X) and all(isinstance(path, str | os.PathLike) for path in X)
    if samples is not None and X is not None:
        raise ValueError("samples lists the files; give no X beside it")
    if samples is None and not listed:
        return None
    if metadata is not None:
        raise ValueError("metadata does not go with a list of files, which bring their own columns")
    reading = _core.Reading()
    reading.samples = os.fspath(samples or "")
    return _core.Histograms.files([os.fspath(path) for path in X] if listed else [], reading)


def columns_of(X: Counts, matrix: Any, metadata: Any, obs: pd.DataFrame | None) -> list[tuple[Any, Any]]:
    """Those of `metadata`, which must fit the rows, and then those of an AnnData's `obs` that aitch did not make."""
    columns: list[tuple[Any, Any]] = []
    if metadata is not None:
        count, names = matrix.shape[0], borrow(X, matrix).sample_names
        if not isinstance(metadata, pd.DataFrame) or len(metadata) != count:
            raise ValueError(f"metadata must be a DataFrame with a line for each of the {count} rows of X")
        if names and not metadata.index.equals(pd.RangeIndex(count)) and list(map(str, metadata.index)) != names:
            raise ValueError("metadata does not name the rows of X in their order; give metadata.loc[names]")
        columns += metadata.items()
    if obs is not None:
        columns += obs.drop(columns=["aitch", "aitch_left_out"], errors="ignore").items()
    return columns
