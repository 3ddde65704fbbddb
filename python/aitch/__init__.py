"""Neighbours, clusters and a map for tables of counts, under a metric that is learned from the counts.

>>> import aitch
>>> import numpy as np
>>> shares = np.repeat([[6, 1, 1, 2], [1, 6, 2, 1]], 100, axis=0) / 10
>>> counts = np.random.default_rng(0).multinomial(200, shares)
>>> atlas = aitch.Atlas(n_clusters=2).fit(counts)
>>> np.bincount(atlas.labels_).tolist()
[100, 100]
"""

from . import _core
from ._anndata import annotate
from ._atlas import Atlas
from ._contrast import Contrast, contrast
from ._estimators import KMedoids, KNeighborsTransformer, MetricLearner
from ._reading import load, read
from ._rows import Table

__version__: str = _core.version
__all__ = [
    "Atlas",
    "Contrast",
    "KMedoids",
    "KNeighborsTransformer",
    "MetricLearner",
    "Table",
    "annotate",
    "contrast",
    "load",
    "read",
]

# Pickles then name the public place, and still open when a private module moves.
for _public in (Atlas, Contrast, KMedoids, KNeighborsTransformer, MetricLearner, Table):
    _public.__module__ = __name__
