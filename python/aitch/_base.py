"""What the four estimators share."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._calls import engine, seed_of
from ._files import FilePath, ResultFiles
from ._layers import as_table
from ._rows import Counts, Table, are_texts, as_matrix, borrow, histograms_of, table_in, texts_of

ROWS_WORTH_THREADS = 100  # fewer new rows are answered sooner than threads start and agree


def metric_of(runner: _core.Runner, metric: Any) -> _core.Metric:
    """For "learned" the result names no metric."""
    if isinstance(metric, str) and metric in ("learned", *_core.fixed_metrics):
        return _core.Metric(name="" if metric == "learned" else metric)
    if isinstance(metric, str | os.PathLike) and os.path.isfile(metric):
        return _core.Metric(model=runner.open_model(os.fspath(metric)))
    raise ValueError(
        f"metric: {metric!r} is neither the path of a saved model nor one of learned, {', '.join(_core.fixed_metrics)}"
    )


class CountsEstimator(BaseEstimator):
    random_state: Any
    n_jobs: int | None
    verbose: bool
    _files: ResultFiles

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_files")

    @contextmanager
    def _refitting(self) -> Iterator[_core.Runner]:
        """A fit that fails or is interrupted leaves the earlier one."""
        earlier = dict(vars(self))
        try:
            for name in [name for name in earlier if name.endswith("_")]:
                delattr(self, name)
            seed = seed_of(self.random_state)
            with engine(f"{type(self).__name__}.fit", seed=seed, n_jobs=self.n_jobs, verbose=self.verbose) as runner:
                yield runner
        except BaseException:
            self.__dict__ = earlier
            raise

    @contextmanager
    def _fitting(self, X: Counts, fewest_rows: int = 1) -> Iterator[tuple[_core.Runner, Counts, Any]]:
        """The same, and learns the features of `X`. Gives the engine, the table and its matrix."""
        with self._refitting() as runner:
            X = table_in(runner.convert(texts_of(X))) if are_texts(X) else as_table(X)
            matrix = as_matrix(X, fewest_rows, fewest_features=2)
            if isinstance(X, Table):
                self._know_features(matrix.shape[1], borrow(X, matrix).bin_names)
            else:
                validate_data(self, X if hasattr(X, "columns") else matrix, skip_check_array=True)
            yield runner, X, matrix

    def _know_features(self, count: int, names: list[str]) -> None:
        self.n_features_in_ = count
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _answer(
        self,
        X: Counts,
        job: Callable[[_core.Runner, _core.Histograms], _core.Result],
        columns: Iterable[tuple[Any, Any]] = (),
    ) -> _core.Result:
        """Runs a job on new rows, which must have the features of the fit."""
        check_is_fitted(self)
        if are_texts(X):
            rows, count = texts_of(X, columns), len(X)
        else:
            X = as_table(X)
            matrix = as_matrix(X)
            rows, count = histograms_of(X, matrix, columns), matrix.shape[0]
            if not isinstance(X, Table) or X.feature_names is None:
                validate_data(self, X if hasattr(X, "columns") else matrix, reset=False, skip_check_array=True)
        n_jobs = self.n_jobs if count >= ROWS_WORTH_THREADS else 1
        with engine(type(self).__name__, n_jobs=n_jobs, verbose=self.verbose) as runner:
            return job(runner, rows)

    def _save(self, path: FilePath, force: bool) -> None:
        check_is_fitted(self)
        with engine("save", n_jobs=1, verbose=self.verbose) as runner:
            runner.save(self._files.result, os.fspath(path), bool(force))

    def _learn_unless_given(self, runner: _core.Runner, rows: _core.Histograms) -> _core.Metric:
        metric = metric_of(runner, self.metric)
        return _core.Metric(model=runner.learn(rows, "auto")) if self.metric == "learned" else metric


class CountsTransformer(TransformerMixin, CountsEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
