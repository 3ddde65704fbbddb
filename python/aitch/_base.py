"""What the four estimators share."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from . import _core
from ._calls import engine
from ._files import FilePath, ResultFiles
from ._layers import as_table
from ._rows import Counts, Table, are_texts, as_matrix, borrow, histograms_of, table_in, texts_of
from ._study import alike_on_all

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
    comm: Any = None  # pickles of earlier releases have none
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
            with engine(
                f"{type(self).__name__}.fit",
                random_state=self.random_state,
                n_jobs=self.n_jobs,
                verbose=self.verbose,
                comm=self.comm,
            ) as runner:
                yield runner
        except BaseException:
            self.__dict__ = earlier
            raise

    @contextmanager
    def _fitting(self, X: Counts, fewest_rows: int = 1) -> Iterator[tuple[_core.Runner, Counts, Any]]:
        """The same, and gives the engine, the table and its matrix."""
        with self._refitting() as runner:
            yield runner, *self._take(runner, X, fewest_rows)

    def _take(self, runner: _core.Runner, X: Counts, fewest_rows: int) -> tuple[Counts, Any]:
        """Learns the features of `X`, and gives it as a table, with its matrix."""
        if are_texts(X) and runner.ranks:
            raise ValueError("on MPI ranks, only Atlas and contrast take raw texts")
        X = table_in(runner.convert(texts_of(X))) if are_texts(X) else as_table(X)
        matrix = as_matrix(X, 0 if runner.ranks else fewest_rows, fewest_features=2)
        if isinstance(X, Table):
            self._know_features(matrix.shape[1], borrow(X, matrix).bin_names)
        else:
            validate_data(self, X if hasattr(X, "columns") else matrix, skip_check_array=True)
        return X, matrix

    def _know_features(self, count: int, names: list[str]) -> None:
        self.n_features_in_ = count
        if names:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _answer(
        self,
        X: Counts,
        job: Callable[[_core.Runner, _core.Histograms], _core.Result],
        columns: Iterable[tuple[Any, Any]] = (),
        alone: bool = False,
    ) -> _core.Result:
        """Runs a job on new rows, which must have the features of the fit. It is collective, unless `alone`."""
        check_is_fitted(self)
        shape = getattr(X.X if isinstance(X, Table) else X, "shape", None) or [
            len(X) if isinstance(X, list | tuple) else 0
        ]
        n_jobs, comm = self.n_jobs if shape[0] >= ROWS_WORTH_THREADS else 1, None if alone else self._files.comm
        with engine(
            type(self).__name__, n_jobs=1 if self._files.comm else n_jobs, verbose=self.verbose, comm=comm
        ) as runner:
            columns = alike_on_all(runner.ranks, columns)
            if are_texts(X):
                return job(runner, texts_of(X, columns))
            X = as_table(X)
            matrix = as_matrix(X, 0 if self._files.comm else 1)
            rows = histograms_of(X, matrix, columns)
            if not isinstance(X, Table) or X.feature_names is None:
                validate_data(self, X if hasattr(X, "columns") else matrix, reset=False, skip_check_array=True)
            return job(runner, rows)

    def _save(self, path: FilePath, force: bool) -> None:
        check_is_fitted(self)
        self._files.save(path, force, self.verbose)

    def _learn_unless_given(self, runner: _core.Runner, rows: _core.Histograms) -> _core.Metric:
        metric = metric_of(runner, self.metric)
        return _core.Metric(model=runner.learn(rows, "auto")) if self.metric == "learned" else metric


class CountsTransformer(TransformerMixin, CountsEstimator):
    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags
