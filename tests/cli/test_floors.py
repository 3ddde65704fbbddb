"""Floors under the quality of the main job, on seeded corpora that are hard enough for a loss to show."""

import numpy as np
import pytest
from corpora import read_corpus
from sklearn.metrics import adjusted_rand_score
from support import mapped


# Each floor lies a little under what release 0.1.0 gave: accuracy 91.6% and 89.7%, and ARI 0.62 and 0.48.
@pytest.mark.parametrize(("bins", "least_accuracy", "least_ari"), [(60, 0.9, 0.58), (2000, 0.88, 0.44)])
def test_accuracy_ari_and_recall(aitch, bins, least_accuracy, least_ari):
    aitch("synth", "-o", "corpus.h5", "--rows", 4000, "--bins", bins, "--classes", 8, "--depth", 60)
    aitch("run", "corpus.h5", "--search", "cells", "-o", "out", threads=2)
    labels, found = aitch.read("corpus.h5", "labels"), aitch.read("out/neighbors.h5", "indices")

    votes = np.eye(8)[labels[found[:, :7]]].sum(1)
    assert np.mean(votes.argmax(1) == labels) > least_accuracy
    assert adjusted_rand_score(labels, aitch.read("out/clusters.h5", "assignments")) > least_ari

    points = mapped(read_corpus(aitch.folder / "corpus.h5").counts, *aitch.read("out/model.h5", "alpha", "lambda"))
    cosines = points[::4] @ points.T
    tenth = np.partition(cosines, -11)[:, -11, None]  # a row is nearest to itself
    assert np.mean(np.take_along_axis(cosines, found[::4], 1) >= tenth - 1e-6) > 0.94
    assert aitch.summary("out/neighbors.h5")["compared_share"] < 0.45


# Likewise under the atlas's: accuracy 92.6% and 92.0%, and ARI 0.77 and 0.76.
@pytest.mark.parametrize(("bins", "least_accuracy", "least_ari"), [(60, 0.91, 0.73), (2000, 0.905, 0.72)])
def test_the_atlas_has_its_accuracy_ari_and_recall(aitch, bins, least_accuracy, least_ari):
    aitch("synth", "-o", "corpus.h5", "--rows", 4000, "--bins", bins, "--classes", 8, "--depth", 60)
    aitch("atlas", "corpus.h5", "--search", "cells", "-o", "out", threads=2)
    labels, found = aitch.read("corpus.h5", "labels"), aitch.read("out/graph.h5", "indices")
    accuracy = np.mean(np.eye(8)[labels[found[:, :7]]].sum(1).argmax(1) == labels)
    ari = adjusted_rand_score(labels, aitch.read("out/clusters.h5", "assignments"))
    assert accuracy > least_accuracy and ari > least_ari

    aitch("atlas", "corpus.h5", "-m", "out/model.h5", "--search", "exact", "-o", "exact", threads=2)
    truth = aitch.read("exact/graph.h5", "indices")
    assert np.mean((found[:, :, None] == truth[:, None, :]).any(2)) > 0.93
