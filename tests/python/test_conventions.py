"""The estimators keep scikit-learn's conventions."""

import copy
import pickle

import aitch
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils import estimator_checks
from support import histograms

ESTIMATORS = [aitch.Atlas(), aitch.MetricLearner(), aitch.KNeighborsTransformer(), aitch.KMedoids()]
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)

# docs/python.md lists these too.
NOT_FOR_HISTOGRAMS = {
    "Atlas": {"check_clustering": "it clusters standardised values, half of which are negative"},
    "KMedoids": {"check_clustering": "it clusters standardised values, half of which are negative"},
}


def answer(estimator, rows):
    found = estimator.transform(rows) if hasattr(estimator, "transform") else estimator.predict(rows)
    return found.toarray() if sp.issparse(found) else found


@pytest.mark.filterwarnings("ignore")
@each_estimator
def test_check_estimator(estimator):
    expected = NOT_FOR_HISTOGRAMS.get(type(estimator).__name__, {})
    results = estimator_checks.check_estimator(estimator, expected_failed_checks=expected, on_fail=None)
    assert {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"} == {}
    assert {each["check_name"] for each in results if each["status"] == "xfail"} == set(expected)
    assert sum(each["status"] == "passed" for each in results) > 35


@pytest.mark.filterwarnings("ignore")
@each_estimator
def test_the_checks_of_feature_names_that_check_estimator_leaves_out(estimator):
    checks = ["check_dataframe_column_names_consistency"]
    if hasattr(estimator, "transform"):
        checks += ["check_transformer_get_feature_names_out", "check_transformer_get_feature_names_out_pandas"]
        checks += ["check_set_output_transform", "check_set_output_transform_pandas"]
    for check in checks:
        getattr(estimator_checks, check)(type(estimator).__name__, clone(estimator))


@each_estimator
def test_a_pickle_or_a_copy_outlives_its_original(estimator, counts):
    fitted = clone(estimator).fit(counts)
    expected, pickled, copied = answer(fitted, counts[:9]), pickle.dumps(fitted), copy.deepcopy(fitted)
    del fitted
    assert_array_equal(answer(pickle.loads(pickled), counts[:9]), expected)
    assert_array_equal(answer(copied, counts[:9]), expected)


def test_a_pickle_from_a_later_release_is_refused(counts, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(aitch._files, "PICKLE_VERSION", 2)
        pickled = pickle.dumps(aitch.MetricLearner().fit(counts))
    with pytest.raises(ValueError, match="format version 2.*newer aitch"):
        pickle.loads(pickled)


@each_estimator
def test_a_fit_keeps_nothing_of_the_callers_array_and_a_failed_one_leaves_the_last(estimator, counts):
    rows = counts.copy()
    fitted = clone(estimator).fit(rows)
    expected = answer(fitted, counts[:9])
    rows[:] = -1
    assert_array_equal(answer(fitted, counts[:9]), expected)
    with pytest.raises(ValueError, match="negative"):
        fitted.fit(rows)
    assert_array_equal(answer(fitted, counts[:9]), expected)
    with pytest.raises(ValueError, match="negative"):
        (fresh := clone(estimator)).fit(rows[:, :5])
    with pytest.raises(NotFittedError):
        answer(fresh, counts)


def test_each_copy_holds_its_own_fit(counts, tmp_path):
    atlas = aitch.Atlas(n_clusters=2).fit(counts)
    first = atlas.predict(counts)
    atlas.save(tmp_path / "out")
    copies = aitch.load(tmp_path / "out"), pickle.loads(pickle.dumps(atlas)), copy.deepcopy(atlas), copy.copy(atlas)
    atlas.set_params(n_clusters=5).fit(counts).save(tmp_path / "out", force=True)
    for other in copies:
        assert_array_equal(other.predict(counts), first)
    assert aitch.load(tmp_path / "out").predict(counts).max() == atlas.labels_.max() == 4


@pytest.mark.parametrize(
    "steps",
    [
        (aitch.MetricLearner(), LinearSVC()),
        (aitch.KNeighborsTransformer(), KNeighborsClassifier(metric="precomputed")),
        (aitch.Atlas(), KNeighborsClassifier()),
    ],
    ids=lambda steps: repr(steps[0]),
)
def test_a_search_over_a_pipeline_in_other_processes(steps):
    counts, labels = histograms(200, 30)
    texts = [" ".join(np.repeat([f"word{bin}" for bin in range(30)], row)) for row in counts]
    pipeline = make_pipeline(CountVectorizer(), *steps)
    grid = {f"{pipeline.steps[1][0]}__random_state": [0, 1]}
    assert GridSearchCV(pipeline, grid, cv=2, n_jobs=2, error_score="raise").fit(texts, labels).best_score_ > 0.95


@pytest.mark.parametrize("estimator", [aitch.Atlas(), aitch.KMedoids(4)], ids=repr)
def test_clusters_are_the_classes(estimator):
    counts, labels = histograms(400, 30)
    fitted = clone(estimator)
    assert adjusted_rand_score(labels[:300], fitted.fit_predict(counts[:300])) > 0.95
    assert adjusted_rand_score(labels[300:], fitted.predict(counts[300:])) > 0.95
    assert_array_equal(fitted.predict(counts[:300]), fitted.labels_)
    assert_array_equal(fitted.labels_[fitted.medoid_indices_], range(4))


def test_graphs_are_those_of_scikit_learn_under_the_same_metric(counts):
    from sklearn.neighbors import KNeighborsTransformer

    points = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
    for mode in ("distance", "connectivity"):
        ours = aitch.KNeighborsTransformer(5, mode=mode, metric="fisher")
        theirs = KNeighborsTransformer(n_neighbors=5, mode=mode)
        pairs = [(ours.fit_transform(counts[:250]), theirs.fit_transform(points[:250]))]
        for graph, expected in [*pairs, (ours.transform(counts[250:]), theirs.transform(points[250:]))]:
            assert graph.shape == expected.shape and np.array_equal(graph.indices, expected.indices)
            chords = 2 * np.sin(graph.data / 2) if mode == "distance" else graph.data
            assert np.allclose(chords, expected.data, atol=1e-5)


def test_an_atlas_gives_frames_and_its_own_neighbours(counts):
    frame = pd.DataFrame(counts).add_prefix("bin").add_prefix("row", axis=0)
    atlas = aitch.Atlas().set_output(transform="pandas")
    places = atlas.fit_transform(frame)
    assert list(places.columns) == ["atlas0", "atlas1"] and places.equals(atlas.transform(frame))
    assert_array_equal(atlas.kneighbors(n_neighbors=3), (atlas.distances_[:, :3], atlas.neighbors_[:, :3]))
    assert_array_equal(atlas.kneighbors(frame, 1, return_distance=False).ravel(), range(300))
