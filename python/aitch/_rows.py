"""Arrays, sparse matrices and DataFrames, as the engine borrows them."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _core
from ._files import matrix_in, names_in

Counts = Any  # an array, a SciPy sparse matrix or array, a DataFrame, a Table, an AnnData, or raw texts

FILE_NAME = re.compile(r"\S+\.\w{2,5}|\S*/\S*")
ADVICE_ON_NEGATIVES = (
    "Negative values in data often come from scaling or from PCA, which scanpy.pp.neighbors uses unless it is given "
    "use_rep='X'."
)


@dataclass(eq=False, repr=False)
class Table:
    """Counts with their names, as `aitch.read` gives them. Every estimator takes one in place of `X`.

    Attributes
    ----------
    X : ndarray or scipy.sparse.csr_matrix of shape (n_samples, n_features)
    sample_names, feature_names : ndarray of str, or None
    labels : pandas.Categorical or None
        Each row's class. Labels score an atlas, and never affect it.
    feature_descriptions : ndarray of str, or None
        Taxa or gene symbols.
    feature_ids : ndarray of str, or None
        The ids of genes that are named by their symbols.
    as_counts : bool, default=False
        Take the values as they are, though they look like logarithms.

    Examples
    --------
    >>> Table(np.array([[3, 0], [1, 2]]), feature_names=np.array(["cat", "dog"]))
    <aitch.Table of 2 samples and 2 features, with feature_names>
    """

    X: Any
    sample_names: NDArray[Any] | None = None
    feature_names: NDArray[Any] | None = None
    labels: Any = None
    feature_descriptions: NDArray[Any] | None = None
    feature_ids: NDArray[Any] | None = None
    as_counts: bool = False

    def __repr__(self) -> str:
        rows, features = np.shape(self.X)
        known = ", ".join(
            name for name, value in vars(self).items() if name != "X" and value is not None and value is not False
        )
        return f"<aitch.Table of {rows} samples and {features} features{known and ', with '}{known}>"


def table_in(corpus: _core.Result, as_counts: bool = False) -> Table:
    classes = names_in(corpus, "class_names")
    return Table(
        matrix_in(corpus),
        names_in(corpus, "sample_names"),
        names_in(corpus, "feature_names"),
        None if classes is None else pd.Categorical.from_codes(corpus.array("labels"), classes),
        names_in(corpus, "feature_descriptions"),
        names_in(corpus, "feature_ids"),
        as_counts=as_counts,
    )


def are_paths(X: Counts) -> bool:
    """A list of strings names files if they are all there, or all look as if they should be."""
    if not (isinstance(X, list | tuple) and X and all(isinstance(item, str | os.PathLike) for item in X)):
        return False
    if any(isinstance(item, os.PathLike) for item in X) or all(FILE_NAME.fullmatch(item) for item in X):
        return True
    return all(map(os.path.exists, X))


def are_texts(X: Counts) -> bool:
    is_list = isinstance(X, list | tuple) or (isinstance(X, pd.Series | np.ndarray) and X.ndim == 1)
    return is_list and any(isinstance(item, str) for item in X) and not are_paths(X)


def texts_of(X: Counts, columns: Iterable[tuple[Any, Any]] = ()) -> _core.Histograms:
    """A missing text is an empty one."""
    for item in X:
        if not (isinstance(item, str) or (pd.api.types.is_scalar(item) and pd.isna(item))):
            raise ValueError(f"X holds texts, but also {item!r}")
    rows = _core.Rows.of_texts([item if isinstance(item, str) else "" for item in X])
    if isinstance(X, pd.Series) and not X.index.equals(pd.RangeIndex(len(X))):
        rows.sample_names = _texts(X.index)
    for name, values in columns:
        rows.add_metadata(column_of(name, values))
    return rows.histograms(False)


def _require_columns_of_numbers(frame: pd.DataFrame) -> None:
    """scikit-learn would count a batch's number, if it were a category or a text."""
    for place, kind in enumerate(frame.dtypes):
        if kind.kind in "biufc":
            continue
        contents = pd.api.types.infer_dtype(frame.iloc[:, place])
        if contents not in ("integer", "floating", "mixed-integer-float", "decimal", "boolean"):
            raise ValueError(f"the column {frame.columns[place]!r} holds {contents} values, not counts; leave it out")


def _all_sparse(frame: pd.DataFrame) -> Any:
    """scikit-learn would fill in a frame that has dense columns too, and takes any fill value for 0."""
    columns = [frame.iloc[:, place].array for place in range(frame.shape[1])]
    values, rows = [], []
    for name, column in zip(frame.columns, columns, strict=True):
        if not isinstance(column, pd.arrays.SparseArray):
            column = pd.arrays.SparseArray(np.asarray(column), fill_value=0)
        if column.npoints < len(column) and (pd.isna(column.fill_value) or column.fill_value != 0):
            raise ValueError(f"the sparse column {name!r} is filled with {column.fill_value}; make its fill_value 0")
        values.append(column.sp_values)
        rows.append(column.sp_index.to_int_index().indices)
    offsets = np.cumsum([0, *map(len, values)])
    return sp.csc_matrix((np.concatenate(values), np.concatenate(rows), offsets), shape=frame.shape)


def as_matrix(X: Counts, fewest_rows: int = 1, fewest_features: int = 1) -> Any:
    """An array or CSR matrix of numbers, copied only if it is neither. The engine checks the values."""
    X = X.X if isinstance(X, Table) else X
    if isinstance(X, str | os.PathLike):
        raise ValueError(f"X is the name of a file; give aitch.read({os.fspath(X)!r})")
    if isinstance(X, np.ma.MaskedArray) and np.ma.is_masked(X):
        raise ValueError("X has masked values; fill them, or leave out their rows")
    if isinstance(X, np.matrix):
        X = np.asarray(X)
    if isinstance(X, pd.DataFrame):
        _require_columns_of_numbers(X)
        if any(isinstance(kind, pd.SparseDtype) for kind in X.dtypes):
            X = _all_sparse(X)
    matrix = check_array(
        X,
        accept_sparse="csr",
        ensure_all_finite=False,
        ensure_min_samples=fewest_rows,
        ensure_min_features=fewest_features,
        input_name="X",
    )
    return matrix.astype(float) if matrix.dtype.kind == "O" else matrix


def _in_a_known_type(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype.kind not in "biuf":
        raise ValueError(f"X holds {values.dtype} values; give counts or shares")
    if values.dtype.kind == "b":
        return values.view(np.uint8)
    if values.dtype.kind == "f" and values.itemsize not in (4, 8):
        return values.astype(np.float32 if values.itemsize < 4 else np.float64)
    return np.require(values, values.dtype.newbyteorder("="), "A")


def _texts(names: Any) -> list[str]:
    return [] if names is None else [name.decode() if isinstance(name, bytes) else str(name) for name in names]


def column_of(name: Any, values: Any) -> _core.Column:
    values = pd.Series(values)
    if values.dtype.kind in "iuf":
        return _core.Column.of_numbers(str(name), np.ascontiguousarray(values.to_numpy(float, na_value=np.nan)))
    try:
        categorical = values.astype("category").cat
    except TypeError:  # lists and the like
        categorical = values.astype(str).astype("category").cat
    return _core.Column.of_categories(str(name), categorical.codes.to_numpy(np.int32), _texts(categorical.categories))


def histograms_of(X: Counts, matrix: Any, columns: Iterable[tuple[Any, Any]] = ()) -> _core.Histograms:
    """As `borrow`, with `columns` of metadata, and ready for a call."""
    rows = borrow(X, matrix)
    for name, values in columns:
        rows.add_metadata(column_of(name, values))
    return rows.histograms(isinstance(X, Table) and bool(X.as_counts))


def borrow(X: Counts, matrix: Any) -> _core.Rows:
    """The values of `matrix`, which is `as_matrix(X)`, with the names and labels that `X` has."""
    if sp.issparse(matrix):
        if matrix.indices.dtype != np.int32:  # narrowing could hide an index that is out of range
            matrix.check_format()
        rows = _core.Rows.sparse(
            np.ascontiguousarray(_in_a_known_type(matrix.data[: matrix.nnz])),
            np.ascontiguousarray(matrix.indices[: matrix.nnz], np.int32),
            np.ascontiguousarray(matrix.indptr, np.int64),
            matrix.shape[1],
        )
    else:
        rows = _core.Rows.dense(_in_a_known_type(matrix))
    rows.advice_on_negatives = ADVICE_ON_NEGATIVES
    if isinstance(X, Table):
        rows.sample_names = _texts(X.sample_names)
        rows.bin_names = _texts(X.feature_names)
        rows.bin_descriptions = _texts(X.feature_descriptions)
        rows.bin_ids = _texts(X.feature_ids)
        if X.labels is not None:
            rows.add_labels(column_of("labels", pd.Categorical(X.labels)))
        return rows
    # Numbers count as names too. scikit-learn ignores those, and would not notice such columns in another order.
    rows.bin_names = _texts(getattr(X, "columns", None))
    if isinstance(X, pd.DataFrame) and not X.index.equals(pd.RangeIndex(len(X))):
        rows.sample_names = _texts(X.index)
    return rows
