"""What the four estimators share."""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._calls import engine, seed_of
from ._files import FilePath, ResultFiles
from ._layers import as_table
from ._rows import Counts, Table, as_matrix, borrow

ROWS_WORTH_THREADS = 100  # fewer new rows are answered sooner than threads start and agree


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

    def _fitting(self, seed: int) -> AbstractContextManager[_core.Runner]:
        return engine(f"{type(self).__name__}.fit", seed=seed, n_jobs=self.n_jobs, verbose=self.verbose)

    def _start_fit(self, X: Counts, fewest_rows: int = 1) -> tuple[Any, _core.Rows, int]:
        """Forgets an earlier fit. Returns the matrix, the engine's view of it, and the seed."""
        for name in [name for name in vars(self) if name.endswith("_") or name == "_files"]:
            delattr(self, name)
        X = as_table(X)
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

    def _answer(self, X: Counts, job: Callable[[_core.Runner, _core.Rows, str], None]) -> ResultFiles:
        """Runs a job on new rows, which must have the features of the fit. The job is told to write answers.h5."""
        check_is_fitted(self)
        X = as_table(X)
        matrix = as_matrix(X)
        rows, answers = borrow(X, matrix), ResultFiles()
        if not isinstance(X, Table) or X.feature_names is None:
            validate_data(self, X if hasattr(X, "columns") else matrix, reset=False, skip_check_array=True)
        n_jobs = self.n_jobs if matrix.shape[0] >= ROWS_WORTH_THREADS else 1
        with engine(type(self).__name__, n_jobs=n_jobs, verbose=self.verbose) as runner:
            job(runner, rows, answers.path("answers.h5"))
        return answers

    def _save(self, name: str, path: FilePath, force: bool) -> None:
        check_is_fitted(self)
        with engine("save", n_jobs=1, verbose=self.verbose, force=force) as runner:
            runner.copy(self._files.path(name), os.fspath(path))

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
