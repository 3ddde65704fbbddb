"""What the four estimators share."""

import os
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._calls import engine, seed_of
from ._files import ResultFiles
from ._rows import Counts, Table, as_matrix, borrow


def metric_of(metric: Any) -> _core.Metric:
    """For "learned" the result names no metric."""
    if isinstance(metric, str) and metric in ("learned", *_core.fixed_metrics):
        return _core.Metric(name="" if metric == "learned" else metric)
    if isinstance(metric, str | os.PathLike) and os.path.isfile(metric):
        return _core.Metric(model=os.fspath(metric))
    raise ValueError(
        f"metric: {metric!r} is neither the path of a saved model nor one of learned, {', '.join(_core.fixed_metrics)}"
    )


class CountsEstimator(BaseEstimator):
    random_state: Any
    n_jobs: int | None
    verbose: bool
    _files: ResultFiles  # set last in fit, so that a fit that fails leaves no fitted estimator

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_files")

    def _engine(self, method: str, seed: int = 0, force: bool = False) -> AbstractContextManager[_core.Runner]:
        caller = f"{type(self).__name__}.{method}"
        return engine(caller, seed=seed, n_jobs=self.n_jobs, verbose=self.verbose, force=force)

    def _start_fit(self, X: Counts, fewest_rows: int = 1) -> tuple[Any, _core.Rows, int]:
        """Forgets an earlier fit. Returns the matrix, the engine's view of it, and the seed."""
        for name in [name for name in vars(self) if name.endswith("_") or name == "_files"]:
            delattr(self, name)
        matrix = as_matrix(X, fewest_rows, fewest_features=2)
        rows = borrow(X, matrix)
        if isinstance(X, Table):
            self._know_features(matrix.shape[1], rows.bin_names)
        else:
            validate_data(self, X if hasattr(X, "columns") else matrix, skip_check_array=True)
        return matrix, rows, seed_of(self.random_state)

    def _know_features(self, count: int, names: list[str]) -> None:
        self.n_features_in_ = count
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _new_rows(self, X: Counts) -> _core.Rows:
        """Refuses other features than those of the fit."""
        check_is_fitted(self)
        matrix = as_matrix(X)
        rows = borrow(X, matrix)
        if not isinstance(X, Table) or X.feature_names is None:
            validate_data(self, X if hasattr(X, "columns") else matrix, reset=False, skip_check_array=True)
        return rows

    def _learn_unless_given(self, runner: _core.Runner, rows: _core.Rows, files: ResultFiles) -> _core.Metric:
        metric = metric_of(self.metric)
        if self.metric != "learned":
            return metric
        runner.learn(rows, "auto", files.path("model.h5"))
        return _core.Metric(model=files.path("model.h5"))


class CountsTransformer(TransformerMixin, CountsEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
