"""Trains metric-learn's LMNN on the first rows of a corpus, and writes it as an aitch model with a projection.

Usage: lmnn.py CORPUS.h5 MODEL.h5 raw|hellinger ROWS DIMENSIONS ITERATIONS

Sign hashes see only angles, so aitch measures the angle between the centred, mapped rows, not LMNN's own distance.
"""

import sys

import h5py
import numpy as np
from metric_learn import LMNN
from sklearn.decomposition import PCA


def main() -> None:
    corpus, model, features = sys.argv[1:4]
    rows, dimensions, iterations = map(int, sys.argv[4:7])
    with h5py.File(corpus) as file:
        counts, labels = file["X"][:rows].astype(float), file["labels"][:rows]
    shares = counts / counts.sum(1, keepdims=True)
    x = np.sqrt(shares) if features == "hellinger" else shares

    pca = PCA(dimensions, random_state=0).fit(x)
    reduced = pca.transform(x)
    lmnn = LMNN(n_neighbors=3, init="identity", learn_rate=1e-6, min_iter=1, max_iter=iterations)
    lmnn.fit(reduced / reduced.std(), labels)
    basis = pca.components_.T @ lmnn.components_.T
    mean = pca.mean_ @ basis
    if features == "raw":  # F(x) is then x over its length, so the centring has to be linear in x: x sums to 1
        basis, mean = basis - mean, np.zeros_like(mean)

    with h5py.File(model, "w") as file:
        file["alpha"] = np.full(x.shape[1], 1.0 if features == "hellinger" else 2.0)
        file["lambda"] = np.full(x.shape[1], 1 / x.shape[1])
        file["projection/basis"], file["projection/mean"] = basis, mean


if __name__ == "__main__":
    main()
