"""The main job as a scikit-learn estimator."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from . import _core, _display
from ._base import CountsTransformer, metric_of
from ._calls import names_of, real_number, whole_number
from ._files import FilePath, ResultFiles, names_in
from ._layers import is_anndata
from ._rows import Counts, histograms_of
from ._study import alike_on_all, columns_of, without_matrix

MARKER_FIGURES = ("rows_inside", "rows_outside", "mean_inside", "mean_outside")


class Atlas(ClassNamePrefixFeaturesOutMixin, ClusterMixin, CountsTransformer):
    """Each row's neighbours, clusters with the features that mark them, and a map, from raw counts.

    It does what `aitch atlas` and `aitch query` do, with the same bits. In a notebook, a fitted atlas shows its map and
    what it found. A row that is empty or left out gets -1 and NaN in every result.

    Parameters
    ----------
    n_neighbors : int, default=15
        How many neighbours a row has. The default is lowered if there are too few rows for it.
    n_clusters : int or None, default=None
        With None, aitch chooses.
    resolution : float, default=0.5
        When aitch chooses, a higher value gives more clusters.
    metric : str or path, default="learned"
        "learned", a fixed metric that is an angle, such as "fisher", or the path of a saved model.
    recall : float, default=0.95
        The share of the true neighbours to find.
    vectors : {"auto", "whole", "short"}, default="auto"
        Whether whole rows are compared, or short vectors, which are far quicker for many long rows.
    min_total : float or None, default=None
        Leave out rows with fewer counts. With None, aitch finds empty droplets and failed samples itself; 0 keeps all.
    batch_key : str, list of str or None, default=None
        The columns whose effect is taken out of neighbours, clusters and map: of `metadata`, of an AnnData's `obs`, or
        "source" for a list of files. New rows are then fitted to the atlas as batches too.
    show : str, list of str or None, default=None
        The columns of an AnnData's `obs` whose values the report may hold, or "all".
    show_features : str, list of str or None, default=None
        Features that the report must be able to colour the map by, beside those that it has room for.
    excerpts : bool, default=False
        Whether the report may hold the first words of raw texts.
    random_state : int, RandomState or None, default=0
        The program's `--seed`.
    n_jobs : int or None, default=-1
        The number of threads, with -1 for all cores. It never changes a result.
    verbose : bool, default=True
        Whether a long call shows its progress.
    comm : mpi4py communicator or None, default=None
        Run on its ranks. Each gives its own rows, or all name the files, and each gets the results of its own rows.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, with 0 the largest.
    levels_ : ndarray of shape (n_samples, depth)
        Each row's cluster on every level of the tree, from coarse to fine. One column is `labels_`.
    neighbors_, distances_ : ndarray of shape (n_samples, n_neighbors)
        Each row's nearest other rows, the nearest first.
    embedding_ : ndarray of shape (n_samples, 2)
        The map.
    medoid_indices_ : ndarray of shape (n_clusters,)
        The most central row of each cluster.
    markers_ : DataFrame
        Up to 25 features for each cluster, the best first, with the columns of `aitch export --markers`.
    summary_ : dict
        The contents of `summary.json`.
    n_features_in_, feature_names_in_
        As everywhere in scikit-learn.

    Examples
    --------
    >>> shares = np.repeat([[6, 1, 1, 2], [1, 6, 2, 1]], [120, 80], axis=0) / 10
    >>> counts = pd.DataFrame(np.random.default_rng(0).multinomial(200, shares), columns=["oak", "elm", "ash", "yew"])
    >>> atlas = Atlas(n_clusters=2).fit(counts)
    >>> atlas.markers_.query("rank == 1")["feature"].tolist()
    ['oak', 'elm']
    >>> atlas.predict(pd.DataFrame({"oak": [2], "elm": [30], "ash": [9], "yew": [5]})).tolist()
    [1]
    """

    _n_features_out = 2
    # For pickles of releases that had no such parameters.
    min_total: float | None = None
    show: str | Sequence[str] | None = None
    batch_key: str | Sequence[str] | None = None
    show_features: str | Sequence[str] | None = None
    excerpts: bool = False
    vectors: str = "auto"

    def __init__(
        self,
        n_neighbors: int = 15,
        n_clusters: int | None = None,
        *,
        resolution: float = 0.5,
        metric: FilePath = "learned",
        recall: float = 0.95,
        vectors: str = "auto",
        min_total: float | None = None,
        batch_key: str | Sequence[str] | None = None,
        show: str | Sequence[str] | None = None,
        show_features: str | Sequence[str] | None = None,
        excerpts: bool = False,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        verbose: bool = True,
        comm: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_clusters = n_clusters
        self.resolution = resolution
        self.metric = metric
        self.recall = recall
        self.vectors = vectors
        self.min_total = min_total
        self.batch_key = batch_key
        self.show = show
        self.show_features = show_features
        self.excerpts = excerpts
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.comm = comm

    def fit(
        self, X: Counts = None, y: Any = None, *, metadata: pd.DataFrame | None = None, samples: FilePath | None = None
    ) -> Atlas:
        """Makes the atlas of raw counts or shares, one histogram a row. `y` is ignored.

        `X` may be a list of raw texts, whose words are counted; or of files in any of the program's formats. Files are
        one table, which is streamed. So is a backed AnnData that is still as its file has it. In place of `X`,
        `samples` names a sheet with a line for each file: its `path`, and any other columns.

        `metadata` has what you know of the rows, in their order. Only `batch_key` lets it affect the atlas, but the
        summary says which of its columns the clusters follow, and the saved report shows them all.
        """
        with self._refitting() as runner:
            if (rows := without_matrix(X, metadata, samples, runner.ranks)) is None:
                return self._fit(runner, X, metadata, X.obs if is_anndata(X) else None)
            self._make(runner, rows, metadata)
            return self._know_own_features()

    def _fit(self, runner: _core.Runner, X: Counts, metadata: pd.DataFrame | None, obs: pd.DataFrame | None) -> Atlas:
        X, matrix = self._take(runner, X, fewest_rows=3)
        columns = columns_of(X, matrix, metadata)
        if obs is not None:
            columns += obs.drop(columns=["aitch", "aitch_left_out"], errors="ignore").items()
        return self._make(runner, histograms_of(X, matrix, alike_on_all(runner.ranks, columns)), metadata)

    def _make(self, runner: _core.Runner, rows: _core.Histograms, metadata: pd.DataFrame | None) -> Atlas:
        settings = _core.AtlasSettings()
        settings.show = names_of(self.show) + names_of(metadata)
        settings.show_bins, settings.excerpts = names_of(self.show_features), bool(self.excerpts)
        settings.batch_key = ",".join(names_of(self.batch_key))
        settings.min_total = None if self.min_total is None else real_number("min_total", self.min_total)
        k, recall = whole_number("n_neighbors", self.n_neighbors, 1), real_number("recall", self.recall)
        settings.search = _core.Search(k, recall)
        settings.clusters = None if self.n_clusters is None else whole_number("n_clusters", self.n_clusters, 1)
        settings.resolution = real_number("resolution", self.resolution)
        settings.vectors = str(self.vectors)
        settings.metric = metric_of(runner, self.metric)
        return self._adopt(runner.atlas(rows, settings))

    def _know_own_features(self) -> Atlas:
        self._know_features(self.summary_["data"]["bins"], self._files.result.part("markers").names("feature_names"))
        return self

    def fit_transform(self, X: Counts, y: Any = None, *, metadata: pd.DataFrame | None = None) -> NDArray[np.float32]:
        """Fits, and gives the map."""
        return self.fit(X, metadata=metadata).embedding_.copy()

    @property
    def levels_(self) -> NDArray[np.int32]:
        check_is_fitted(self)
        clusters = self._files.result.part("clusters")
        return clusters.rows("levels") if clusters.has("levels") else self.labels_[:, None].copy()

    def predict(self, X: Counts, *, batch: Any = None) -> NDArray[np.int32]:
        """The cluster of each new row, or -1 if it has no feature in common with the fitted rows.

        `batch` has each new row's batch, whose effect is then fitted to the atlas. Without it, the new rows of an atlas
        with a `batch_key` are one batch, or those that an AnnData's `obs` gives under that key.
        """
        return self._query(X, batch=batch).rows("clusters")

    def transform(self, X: Counts, *, batch: Any = None) -> NDArray[np.float32]:
        """The place of each new row on the map, or NaN if `predict` gives it no cluster."""
        return self._query(X, batch=batch).rows("map")

    def kneighbors(self, X: Counts = None, n_neighbors: int | None = None, return_distance: bool = True) -> Any:
        """The distances and the indices of each new row's nearest fitted rows; without `X`, of the fitted rows' own."""
        k = None if n_neighbors is None else whole_number("n_neighbors", n_neighbors, 1)
        if X is None:
            check_is_fitted(self)
            if k is not None and k > self.neighbors_.shape[1]:
                raise ValueError(f"n_neighbors is {k}, but the atlas was fitted with {self.neighbors_.shape[1]}")
            distances, indices = self.distances_[:, :k].copy(), self.neighbors_[:, :k].copy()
        else:
            answers = self._query(X, k)
            distances, indices = answers.rows("distances"), answers.rows("indices")
        return (distances, indices) if return_distance else indices

    def save(self, path: FilePath, *, force: bool = False) -> None:
        """Writes the folder that `aitch atlas` writes, with its report.html. Only `force` replaces other results."""
        self._save(path, force)

    def plot(self, color: Any = None, *, ax: Any = None) -> Any:
        """Draws the map with matplotlib, and returns the axes.

        The colours show the clusters, or else `color`, which has a category or a number for each row.
        """
        check_is_fitted(self)
        return _display.plot_map(self.embedding_, self.labels_, self._files.result.overview(), color, ax)

    @property
    def _repr_html_(self) -> Any:
        if not self.__sklearn_is_fitted__():
            return super()._repr_html_
        return lambda: _display.atlas_html(self._files.result, self.labels_)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _query(self, X: Counts, k: int | None = None, batch: Any = None) -> _core.Result:
        if batch is not None:
            key, columns = "batch", [("batch", np.asarray(batch))]
        else:
            key, columns = "", list(X.obs.filter(names_of(self.batch_key)).items()) if is_anndata(X) else []
        return self._answer(X, lambda runner, rows: runner.query(self._files.result, rows, k, key), columns)

    def _adopt(self, result: _core.Result) -> Atlas:
        self.labels_ = result.part("clusters").rows("assignments")
        self.medoid_indices_ = result.part("clusters").array("medoids")
        self.neighbors_ = result.part("graph").rows("indices")
        self.distances_ = result.part("graph").rows("distances")
        self.embedding_ = result.part("map").rows("X")
        self.markers_ = _read_markers(result.part("markers"))
        self.summary_ = json.loads(result.summary())
        self._files = ResultFiles(result, self.comm)
        return self

    @classmethod
    def _from_result(cls, result: _core.Result) -> Atlas:
        atlas = cls()._adopt(result)._know_own_features()
        summary = atlas.summary_
        return atlas.set_params(
            n_neighbors=summary["graph"]["k"],
            n_clusters=None if summary["clusters"]["chosen"] else summary["clusters"]["count"],
            resolution=summary["clusters"]["resolution"],
            metric=summary["graph"]["metric"],
            recall=summary["graph"]["recall"]["asked"],
            batch_key=summary["graph"].get("batches", {}).get("key"),
            random_state=summary["seed"],
        )


def _read_markers(markers: _core.Result) -> pd.DataFrame:
    bins = markers.array("bins")
    found = bins >= 0
    clusters, places = np.nonzero(found)
    columns: dict[str, Any] = {"cluster": clusters, "rank": places + 1, "bin": bins[found]}
    for column, dataset in (("feature", "feature_names"), ("description", "feature_descriptions")):
        if (names := names_in(markers, dataset)) is not None:
            columns[column] = pd.Series(names[bins[found]], dtype=object)
    columns["effect"] = markers.array("effects")[found]
    return pd.DataFrame(columns | {figure: markers.array(figure)[found] for figure in MARKER_FIGURES})
