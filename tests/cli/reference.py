"""Slow, obvious distances, for checking results."""

import numpy as np
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from support import mapped

METRICS = ["fisher", "cosine", "tfidf", "sqrt-tfidf", "hellinger", "euclidean", "tv", "chi2", "js", "ilr"]


def angles(a, b):
    return 2 * np.arcsin(np.minimum(cdist(a, b) / 2, 1))


def distances(metric, queries, corpus):
    queries, corpus = (rows.toarray() if sp.issparse(rows) else np.asarray(rows, "f8") for rows in (queries, corpus))
    x, z = (rows / rows.sum(1, keepdims=True) for rows in (queries, corpus))
    idf = np.log((1 + len(corpus)) / (1 + (corpus > 0).sum(0))) + 1
    maps = {"fisher": (1, 1), "cosine": (2, 1), "tfidf": (2, idf**2), "sqrt-tfidf": (1, idf**2)}
    if metric in maps:
        return angles(mapped(queries, *maps[metric]), mapped(corpus, *maps[metric]))
    if metric == "ilr":
        return cdist(*(np.log(rows + 1) - np.log(rows + 1).mean(1, keepdims=True) for rows in (queries, corpus)))
    if metric == "chi2":
        return ((x[:, None] - z) ** 2 / np.maximum(x[:, None] + z, 1e-300)).sum(2) / 2
    if metric == "hellinger":
        return cdist(np.sqrt(x), np.sqrt(z), "sqeuclidean")
    if metric == "tv":
        return cdist(x, z, "cityblock") / 2
    return np.nan_to_num(cdist(x, z, {"js": "jensenshannon", "euclidean": "euclidean"}[metric]))
