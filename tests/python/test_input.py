"""Every kind of table gives the same result, and a bad one a clear error."""

import tracemalloc

import aitch
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.base import clone
from test_conventions import answer, each_estimator

TYPES = [*"bBhHiIlLefdg", ">i4", ">f8", object]


def fitted_points(rows):
    return sp.csr_matrix(aitch.MetricLearner().fit(rows).transform(rows)).toarray()


def untidy(counts):
    """CSR with stored zeros, repeated and unordered bins, and 64-bit indices."""
    halves = np.hstack([counts // 2, counts - counts // 2])[:, ::-1]
    bins = np.tile(np.arange(counts.shape[1])[::-1], 2 * len(counts))
    return sp.csr_array((halves.ravel(), bins, np.arange(len(counts) + 1) * halves.shape[1]), shape=counts.shape)


@pytest.mark.filterwarnings("ignore:the matrix subclass")
def test_dense_tables_of_any_type_and_order(counts):
    records = np.zeros(counts.shape, [("flag", "u1"), ("count", "f8")])
    records["count"] = counts
    frozen = counts.copy()
    frozen.flags.writeable = False
    frame = pd.DataFrame(counts)
    tables = [counts.astype(kind) for kind in TYPES] + [
        np.asfortranarray(counts),
        counts[::-1, ::-1].copy()[::-1, ::-1],
    ]
    tables += [np.repeat(counts, 2, axis=1)[:, ::2], records["count"], frozen, counts.tolist(), np.matrix(counts)]
    tables += [
        frame,
        frame.astype("Int64"),
        frame.astype(object),
        frame.astype({0: "f4", 1: "u1"}),
        aitch.Table(counts),
    ]
    expected = fitted_points(counts)
    for table in tables:
        assert_array_equal(fitted_points(table), expected)
    assert_array_equal(fitted_points(counts > 0), fitted_points(np.sign(counts)))


@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_sparse_tables_of_any_format(counts):
    formats = ("bsr", "coo", "csc", "csr", "dia", "dok", "lil")
    tables = [getattr(sp, f"{name}_{kind}")(counts) for name in formats for kind in ("matrix", "array")]
    frame = pd.DataFrame.sparse.from_spmatrix(sp.csr_matrix(counts))
    mixed = frame.copy()
    mixed[3] = counts[:, 3].astype("f4")
    tables += [sp.csr_matrix(counts.astype(kind)) for kind in "Bhfg"] + [untidy(counts), frame, mixed]
    expected = fitted_points(sp.csr_matrix(counts))
    for table in tables:
        points = aitch.MetricLearner().fit_transform(table)
        assert sp.issparse(points) and np.array_equal(points.toarray(), expected), table
    given = untidy(counts)
    fitted_points(given)
    assert_array_equal(given.indices, untidy(counts).indices)


@pytest.mark.filterwarnings("ignore")
@each_estimator
def test_rows_are_neither_copied_nor_made_dense(estimator):
    random = np.random.default_rng(0)
    wide = sp.random(300, 200_000, 2e-4, "coo", "f4", random)
    for rows, allowed in ((wide, 300 * 200_000 // 4), (random.random((400, 1500), "f4"), 400 * 1500)):
        fitted = clone(estimator)
        tracemalloc.start()
        fitted.fit(rows)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < allowed


@each_estimator
@pytest.mark.parametrize("layout", [np.asarray, sp.csc_matrix])
def test_bad_values_are_named_with_their_place(estimator, counts, layout):
    fitted = clone(estimator).fit(counts)
    for value, cause in ((-2, "a negative value"), (np.nan, "NaN"), (np.inf, "an infinite value")):
        rows = counts.astype(float)
        rows[271, 3] = value
        for call in (clone(estimator).fit, lambda rows: answer(fitted, rows)):
            with pytest.raises(ValueError, match=f"row 271, bin 3 holds {cause}"):
                call(layout(rows))


def test_tables_that_would_be_misread(counts):
    frame = pd.DataFrame(counts)
    missing = frame.astype("Int64")
    missing.iloc[4, 2] = pd.NA
    outside = sp.csr_array(counts)
    outside.indices = outside.indices.astype("i8") + 2**32
    for table, message in (
        (np.ma.masked_equal(counts, 3), "masked"),
        (missing, "NaN"),
        (frame.astype(pd.SparseDtype(int, 1)), "filled with 1"),
        (frame.assign(site="7"), "'site' holds string values"),
        (frame.astype({5: "category"}), "5 holds categorical values"),
        (frame.assign(day=pd.Timestamp("2020")), "'day' holds datetime"),
        (counts.astype("m8[s]"), "timedelta"),
        (counts * 1j, "Complex"),
        (counts[0], "2D"),
        (outside, "indices"),
        (0 * counts, "nothing to work on"),
        ("cells.h5ad", "aitch.read"),
        (aitch.Table(counts, feature_names=["a", "b"]), "40 bins, but 2 names"),
        (aitch.Table(counts, labels=[1, 2]), "300 rows, but 2 labels"),
    ):
        with pytest.raises(ValueError, match=message):
            aitch.Atlas().fit(table)


@each_estimator
@pytest.mark.parametrize("names", [[f"gene{bin}" for bin in range(40)], range(40), range(100, 140)])
def test_columns_in_another_order_are_refused(estimator, counts, names):
    frame = pd.DataFrame(counts, columns=names)
    fitted = clone(estimator).fit(frame)
    for rows in (frame.iloc[:, ::-1], aitch.Table(counts, feature_names=names[::-1])):
        with pytest.raises(ValueError, match="same order|in the fitted estimator; give them the same bins"):
            answer(fitted, rows)
    assert_array_equal(answer(fitted, aitch.Table(counts, feature_names=names)), answer(fitted, frame))


@pytest.mark.parametrize(
    ("kind", "name", "values"),
    [
        (aitch.Atlas, "n_neighbors", [0, -1, 2.5, None, "3", True, 300, 10**30]),
        (aitch.Atlas, "n_clusters", [0, 1.5, 301, 501]),
        (aitch.Atlas, "resolution", [0, np.nan, "high"]),
        (aitch.Atlas, "recall", [2, None]),
        (aitch.Atlas, "vectors", ["long", None]),
        (aitch.Atlas, "metric", ["fishy", None, "ilr"]),
        (aitch.Atlas, "random_state", [-1, 0.5, "seed"]),
        (aitch.Atlas, "n_jobs", [0, 1.5, 10**6]),
        (aitch.MetricLearner, "method", ["best", None]),
        (aitch.KNeighborsTransformer, "n_neighbors", [0, 300, 10**6]),
        (aitch.KNeighborsTransformer, "mode", ["angle"]),
        (aitch.KMedoids, "n_clusters", [0, None, 301]),
        (aitch.KMedoids, "n_init", [0, 10**9]),
    ],
)
def test_a_bad_setting_is_named_as_python_names_it(counts, kind, name, values):
    for value in values:
        with pytest.raises(ValueError, match=name) as raised:
            kind(**{name: value}).fit(counts)
        assert "`" not in str(raised.value) and "--" not in str(raised.value)


@each_estimator
def test_a_warning_comes_once_and_points_at_the_callers_line(estimator, counts):
    counts[7] = 0
    with pytest.warns(UserWarning, match="1 of 300 rows is all zeros") as caught:
        clone(estimator).fit(counts)
    assert [each.filename for each in caught] == [__file__]


def test_doubtful_tables_get_the_programs_warnings(counts):
    with pytest.warns(UserWarning, match="'total' is the sum of the others; if it is not a count, leave it out"):
        aitch.MetricLearner().fit(pd.DataFrame(counts).add_prefix("bin").assign(total=counts.sum(axis=1)))


def test_logarithms_are_undone_unless_a_table_insists(counts, capsys):
    learner = aitch.MetricLearner().fit(np.log1p(counts))
    assert "undone" in capsys.readouterr().err
    assert np.array_equal(learner.transform(np.log1p(counts)), aitch.MetricLearner().fit_transform(counts))
    insisted = aitch.Table(np.log1p(counts), as_counts=True)
    assert not np.allclose(learner.transform(insisted), learner.transform(counts), atol=0.01)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix])
def test_a_new_row_that_is_empty_gets_no_answer(counts, layout):
    empty = layout(0 * counts[:1])
    atlas = aitch.Atlas().fit(counts)
    assert atlas.predict(empty) == [-1] and np.isnan(atlas.transform(empty)).all()
    assert aitch.KMedoids().fit(counts).predict(empty) == [-1]
    assert aitch.KNeighborsTransformer().fit(counts).transform(empty).nnz == 0
    points = aitch.MetricLearner().fit(counts).transform(empty)
    assert points.nnz == 0 if sp.issparse(empty) else np.isnan(points).all()


def test_metadata_describes_an_atlas_and_does_not_affect_it(counts):
    frame = pd.DataFrame(counts).add_prefix("row", axis=0)
    plain = aitch.Atlas().fit(frame)
    known = pd.DataFrame({"batch": [f"run {label}" for label in plain.labels_], "age": np.arange(300) / 7}, frame.index)
    atlas = aitch.Atlas().fit(frame, metadata=known)
    assert_array_equal(atlas.embedding_, plain.embedding_)
    followed = {column["name"]: column["followed"] for column in atlas.summary_["metadata"]["columns"]}
    assert followed == {"batch": True, "age": False}
    for wrong in (known[::-1], known[1:], known["age"]):
        with pytest.raises(ValueError, match="metadata"):
            aitch.Atlas().fit(frame, metadata=wrong)
