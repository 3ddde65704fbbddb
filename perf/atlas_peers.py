"""The pipelines that `aitch atlas` replaces, from the HDF5 file to neighbours, clusters, a map and markers."""

from dataclasses import dataclass
from pathlib import Path

import harness
import knncolle
import numpy as np
import scanpy
import scranpy

VARIABLE_BINS = 2000
NEIGHBORS = 15


@dataclass
class Answer:
    neighbors: np.ndarray
    clusters: np.ndarray
    places: np.ndarray


def filled_rows(path: Path) -> harness.Matrix:
    counts = harness.read(path).astype("f4")
    totals = np.asarray(counts.sum(1)).ravel()
    return counts if totals.all() else counts[totals > 0]


def with_components(data: scanpy.AnnData, count: int = 50) -> scanpy.AnnData:
    scanpy.pp.normalize_total(data)
    scanpy.pp.log1p(data)
    if data.n_vars > VARIABLE_BINS:
        scanpy.pp.highly_variable_genes(data, n_top_genes=VARIABLE_BINS)
    scanpy.pp.pca(data, count, svd_solver="arpack" if data.n_vars > VARIABLE_BINS else "covariance_eigh")
    return data


def with_scanpy(path: Path) -> Answer:
    """Its tutorial, with the quick Leiden and the t-test in place of Wilcoxon's."""
    return from_components(with_components(scanpy.AnnData(filled_rows(path))))


def from_components(data: scanpy.AnnData) -> Answer:
    scanpy.pp.neighbors(data, NEIGHBORS)
    scanpy.tl.leiden(data, flavor="igraph", n_iterations=2)
    scanpy.tl.umap(data)
    scanpy.tl.rank_genes_groups(data, "leiden", method="t-test", n_genes=50)
    stored = data.obsp["distances"]
    lists, distances = (values.reshape(data.n_obs, -1) for values in (stored.indices, stored.data))
    distances = np.where(lists == np.arange(data.n_obs)[:, None], np.inf, distances)
    lists = np.take_along_axis(lists, np.argsort(distances, axis=1), 1)
    return Answer(lists, data.obs["leiden"].cat.codes.to_numpy(), data.obsm["X_umap"])


def with_scranpy(path: Path) -> Answer:
    """Its usual steps, with one search for both the graph and the map, and markers without the slow AUC."""
    counts = filled_rows(path).T
    factors = scranpy.center_size_factors(np.asarray(counts.sum(0), "f8").ravel())
    logs = scranpy.normalize_counts(counts, factors)
    variable = logs
    if counts.shape[0] > VARIABLE_BINS:
        residuals = scranpy.model_gene_variances(logs)["statistics"]["residual"]
        variable = logs[scranpy.choose_highly_variable_genes(residuals, top=VARIABLE_BINS), :]
    components = scranpy.run_pca(variable)["components"]
    found = knncolle.find_knn(knncolle.build_index(knncolle.AnnoyParameters(), components.T), NEIGHBORS)
    clusters = scranpy.cluster_graph(scranpy.build_snn_graph(found, NEIGHBORS), method="leiden")["membership"]
    places = scranpy.run_umap(found)
    scranpy.score_markers(logs, clusters, compute_auc=False)
    return Answer(found.index, np.asarray(clusters), places.T)


PEERS = {"scanpy": with_scanpy, "scranpy": with_scranpy}
