"""The single steps as scikit-learn estimators: the learned metric, neighbours under it, and K-medoids."""

from __future__ import annotations

import json
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, ClusterMixin, OneToOneFeatureMixin

from . import _core
from ._base import CountsEstimator, CountsTransformer
from ._calls import real_number, whole_number
from ._files import FilePath, ResultFiles, matrix_in
from ._ranks import numbers_of_rows, share
from ._rows import Counts, histograms_of


class MetricLearner(OneToOneFeatureMixin, CountsTransformer):
    """Learns a metric for histograms without labels, and maps rows to unit vectors whose angles are that metric.

    It does what `aitch learn` and `aitch transform` do. Any estimator that uses Euclidean or cosine distance can
    follow it in a pipeline.

    Parameters
    ----------
    method : {"auto", "le-cuturi", "pfim", "lebanon"}, default="auto"
        How to learn. All but the first are the methods of the papers.
    random_state : int, RandomState or None, default=0
        The program's `--seed`.
    n_jobs : int or None, default=-1
        The number of threads, with -1 for all cores. It never changes a result.
    verbose : bool, default=True
        Whether a long call shows its progress.
    comm : mpi4py communicator or None, default=None
        Run on its ranks. Each gives its own rows, and gets their results.

    Attributes
    ----------
    alpha_, lambda_ : ndarray of shape (n_features,)
        Each feature's exponent and weight.
    n_features_in_, feature_names_in_
        As everywhere in scikit-learn.

    Examples
    --------
    >>> counts = np.random.default_rng(0).poisson(3, (100, 8))
    >>> points = MetricLearner().fit_transform(counts)
    >>> points.shape, bool(np.allclose(np.linalg.norm(points, axis=1), 1))
    ((100, 8), True)
    """

    def __init__(
        self,
        method: str = "auto",
        *,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        verbose: bool = True,
        comm: Any = None,
    ) -> None:
        self.method = method
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.comm = comm

    def fit(self, X: Counts, y: Any = None) -> MetricLearner:
        """Learns from raw counts or shares, one histogram a row. `y` is ignored."""
        with self._fitting(X) as (runner, X, matrix):
            return self._adopt(runner.learn(histograms_of(X, matrix), str(self.method)))

    def transform(self, X: Counts) -> Any:
        """The rows as float32 unit vectors, sparse if `X` is. An empty row stays empty if sparse, and else is NaN."""
        if self.comm is not None and np.shape(X)[:1] == (0,):  # every rank has the model, and maps its rows alone
            return X.astype(np.float32)
        points = matrix_in(
            self._answer(
                X, lambda runner, rows: runner.transform(rows, _core.Metric(model=self._files.result)), alone=True
            )
        )
        return sp.csr_array(points) if sp.issparse(X) and not sp.isspmatrix(X) else points

    def save(self, path: FilePath, *, force: bool = False) -> None:
        """Writes a model that `aitch.load`, `metric=` and the program's `-m` take. Only `force` replaces another."""
        self._save(path, force)

    def _adopt(self, model: _core.Result) -> MetricLearner:
        self.alpha_ = model.array("alpha")
        self.lambda_ = model.array("lambda")
        self._files = ResultFiles(model, self.comm)
        return self

    @classmethod
    def _from_result(cls, model: _core.Result) -> MetricLearner:
        method = json.loads(model.summary()).get("method", "given")
        seed = model.attribute("seed", "/") or [0]
        learner = cls("auto" if method == "given" else method, random_state=int(seed[0]))._adopt(model)
        learner._know_features(len(learner.alpha_), model.names("feature_names"))
        return learner


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, CountsTransformer):
    """Turns histograms into a sparse graph of their nearest neighbours, as scikit-learn's class of this name does.

    `fit_transform` gives the neighbours of `aitch knn`, and `transform` those of `aitch query`. In scanpy, use
    `sc.pp.neighbors(adata, use_rep="X", transformer=aitch.KNeighborsTransformer())` while `X` holds raw counts.

    Parameters
    ----------
    n_neighbors : int, default=15
        How many neighbours a row has. The default is lowered if there are too few rows for it.
    mode : {"distance", "connectivity"}, default="distance"
        Whether the graph holds distances or ones. As in scikit-learn, a fitted row is its own first neighbour, and a
        graph of distances has one more entry a row to make up for that.
    metric : str or path, default="learned"
        "learned", a fixed metric such as "fisher", or the path of a saved model.
    recall : float, default=0.95
        The share of the true neighbours to find.
    random_state, n_jobs, verbose, comm
        As for `MetricLearner`.

    Attributes
    ----------
    n_samples_fit_ : int
    n_features_in_, feature_names_in_
        As everywhere in scikit-learn.

    Examples
    --------
    >>> counts = np.random.default_rng(0).poisson(3, (100, 8))
    >>> graph = KNeighborsTransformer(n_neighbors=4).fit_transform(counts)
    >>> graph.shape, graph.nnz
    ((100, 100), 500)
    """

    def __init__(
        self,
        n_neighbors: int = 15,
        *,
        mode: str = "distance",
        metric: FilePath = "learned",
        recall: float = 0.95,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        verbose: bool = True,
        comm: Any = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.mode = mode
        self.metric = metric
        self.recall = recall
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.comm = comm

    def fit(self, X: Counts, y: Any = None) -> KNeighborsTransformer:
        """Learns the metric, and indexes the rows. `y` is ignored."""
        self._fit(X, with_graph=False)
        return self

    def fit_transform(self, X: Counts, y: Any = None) -> sp.csr_matrix:
        """Fits, and gives the graph of the rows themselves. An empty row has no neighbour but itself."""
        found = self._fit(X, with_graph=True)
        indices, distances = found.rows("indices"), found.rows("distances")
        own = self._first_row + np.arange(len(indices))[:, None]
        # An empty row repeats itself, since scanpy and scikit-learn need as many entries in each row.
        indices = np.hstack([own, np.where(indices < 0, own, indices)])
        distances = np.hstack([np.zeros(own.shape, np.float32), np.nan_to_num(distances)])
        return self._graph(indices[:, : self._entries], distances[:, : self._entries])

    def transform(self, X: Counts) -> sp.csr_matrix:
        """A CSR matrix with a line for each row of `X`, and a column for each fitted row. An empty row gets nothing."""
        answers = self._answer(X, lambda runner, rows: runner.query(self._files.result, rows, self._entries))
        return self._graph(answers.rows("indices"), answers.rows("distances"))

    def _fit(self, X: Counts, with_graph: bool) -> _core.Result:
        """Returns the rows' graph if that was asked for, and else their index."""
        with self._fitting(X, fewest_rows=2) as (runner, X, matrix):
            if self.mode not in ("distance", "connectivity"):
                raise ValueError(f"mode: {self.mode!r} is not one of distance, connectivity")
            k, recall = whole_number("n_neighbors", self.n_neighbors, 1), real_number("recall", self.recall)
            rows = histograms_of(X, matrix)
            metric = self._learn_unless_given(runner, rows)
            total = sum(share(runner.ranks, matrix.shape[0]))
            self._first_row = numbers_of_rows(runner.ranks, matrix.shape[0]).start
            index = runner.index(rows, metric, _core.Search(min(k + 1, total), recall))
            others = total - index.shape("empty_rows")[0] - 1
            if k > others and (k != _core.usual_neighbors or others < 1):
                raise ValueError(f"n_neighbors is {k}, but a row of X has only {others} others that are not empty")
            k = min(k, others)
            self._entries = k + 1 if self.mode == "distance" else k
            self.n_samples_fit_ = self._n_features_out = total
            self._files = ResultFiles(index, self.comm)
            return runner.knn(rows, metric, _core.Search(k, recall)) if with_graph else index

    def _graph(self, indices: NDArray[Any], distances: NDArray[Any]) -> sp.csr_matrix:
        found = indices >= 0
        values = distances[found] if self.mode == "distance" else np.ones(found.sum(), np.float32)
        offsets = np.concatenate([[0], np.cumsum(found.sum(axis=1))])
        return sp.csr_matrix((values, indices[found], offsets), shape=(len(indices), self.n_samples_fit_))


class KMedoids(ClusterMixin, CountsEstimator):
    """K-medoids clusters of histograms, as `aitch cluster` finds them, in memory that grows only with the rows.

    `Atlas` usually finds better clusters. This suits a search for rows that stand for the others.

    Parameters
    ----------
    n_clusters : int, default=8
    metric : str or path, default="learned"
        "learned", a fixed metric such as "fisher", or the path of a saved model.
    n_init : int, default=1
        The number of searches, of which the best is kept.
    random_state, n_jobs, verbose, comm
        As for `MetricLearner`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, or -1 for an empty row.
    medoid_indices_ : ndarray of shape (n_clusters,)
    cluster_centers_ : ndarray or CSR matrix of shape (n_clusters, n_features)
        The medoids' rows of `X`.
    inertia_ : float
        The sum of the rows' distances to their medoids.
    n_features_in_, feature_names_in_
        As everywhere in scikit-learn.

    Examples
    --------
    >>> counts = [[9, 1, 0], [8, 2, 0], [7, 2, 1], [0, 1, 9], [1, 1, 8], [0, 3, 7]]
    >>> KMedoids(n_clusters=2, metric="fisher").fit(counts).predict([[5, 1, 0], [0, 0, 4]]).tolist()
    [0, 1]
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: FilePath = "learned",
        n_init: int = 1,
        random_state: Any = 0,
        n_jobs: int | None = -1,
        verbose: bool = True,
        comm: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.n_init = n_init
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.comm = comm

    def fit(self, X: Counts, y: Any = None) -> KMedoids:
        """Learns the metric, and finds the medoids. `y` is ignored."""
        with self._fitting(X) as (runner, X, matrix):
            clusters, restarts = whole_number("n_clusters", self.n_clusters, 1), whole_number("n_init", self.n_init, 1)
            rows = histograms_of(X, matrix)
            found = runner.cluster(rows, self._learn_unless_given(runner, rows), clusters, restarts)
            self.labels_ = found.rows("assignments")
            self.medoid_indices_ = found.array("medoids")
            own = numbers_of_rows(runner.ranks, matrix.shape[0])
            centres = share(
                runner.ranks, matrix[[row - own.start for row in self.medoid_indices_.tolist() if row in own]]
            )
            self.cluster_centers_ = sp.vstack(centres, format="csr") if sp.issparse(matrix) else np.vstack(centres)
            self.inertia_ = float(sum(share(runner.ranks, np.nansum(found.rows("distances"), dtype=float))))
            self._files = ResultFiles(found, self.comm)
        return self

    def predict(self, X: Counts) -> NDArray[np.int32]:
        """The cluster of each row's nearest medoid, or -1 for an empty row."""
        return self._answer(X, lambda runner, rows: runner.assign(self._files.result, rows)).rows("assignments")
