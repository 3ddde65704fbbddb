"""What test_ranks.py starts on three MPI ranks. The second has no rows. Each rank checks its own results."""

import pickle
import sys

import aitch
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from mpi4py import MPI
from numpy.testing import assert_array_equal

COMM = MPI.COMM_WORLD
OWN = [slice(0, 110), slice(110, 110), slice(110, 300)][COMM.rank]
COUNTS = np.load("counts.npy")
KNOWN = pd.DataFrame({"run": np.repeat(["c", "a", "b"], 100), "age": np.arange(300) % 17})


def atlases():
    for layout, key in ((np.asarray, None), (sp.csr_matrix, "run")):
        X = layout(COUNTS)
        alone = aitch.Atlas(batch_key=key, n_jobs=1).fit(X, metadata=KNOWN)
        atlas = aitch.Atlas(batch_key=key, comm=COMM).fit(X[OWN], metadata=KNOWN[OWN])
        for name in ("labels_", "levels_", "neighbors_", "distances_", "embedding_"):
            assert_array_equal(getattr(atlas, name), getattr(alone, name)[OWN])
        assert atlas.markers_.equals(alone.markers_)
        assert_array_equal(atlas.transform(X[OWN]), alone.transform(X)[OWN])
        atlas.save(f"saved-{key}")
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(atlas)
    aitch.Atlas(comm=COMM).fit(["corpus.h5"]).save("of-files")


def others():
    X, mine = COUNTS, COUNTS[OWN]
    assert_array_equal(
        aitch.MetricLearner(comm=COMM).fit_transform(mine), aitch.MetricLearner(n_jobs=1).fit_transform(X)[OWN]
    )
    alone, medoids = aitch.KMedoids(4, n_jobs=1).fit(X), aitch.KMedoids(4, comm=COMM).fit(mine)
    assert_array_equal(medoids.labels_, alone.labels_[OWN])
    assert_array_equal(medoids.predict(mine), alone.predict(X)[OWN])
    assert_array_equal(medoids.cluster_centers_, alone.cluster_centers_)
    assert medoids.inertia_ == pytest.approx(alone.inertia_)
    graph = aitch.KNeighborsTransformer(5, comm=COMM).fit_transform(mine)
    assert_array_equal(graph.toarray(), aitch.KNeighborsTransformer(5, n_jobs=1).fit_transform(X).toarray()[OWN])
    found = aitch.contrast(mine, "run", adjust="age", metadata=KNOWN[OWN], comm=COMM)
    expected = aitch.contrast(X, "run", adjust="age", metadata=KNOWN, n_jobs=1)
    assert found.bins.equals(expected.bins) and found.overall.equals(expected.overall)


def faults():
    last = COMM.rank == 2
    with pytest.raises(ValueError, match="egative"):  # which the engine finds
        aitch.Atlas(comm=COMM).fit(-COUNTS[OWN] if last else COUNTS[OWN])
    with pytest.raises(ValueError, match="masked"):  # and which Python finds
        aitch.Atlas(comm=COMM).fit(np.ma.masked_equal(COUNTS[OWN], 0) if last else COUNTS[OWN])
    with pytest.raises(ValueError, match="ranks differ"):
        aitch.Atlas(n_neighbors=5 + last, comm=COMM).fit(COUNTS[OWN])
    assert len(aitch.Atlas(metric="fisher", comm=COMM).fit(COUNTS[OWN]).labels_) == len(COUNTS[OWN])


if __name__ == "__main__":
    globals()[sys.argv[1]]()
