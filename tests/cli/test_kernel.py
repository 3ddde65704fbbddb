import h5py
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.spatial.distance import cdist
from support import histograms, mapped


def expected_distances(metric, rows, columns):
    if metric in ("fisher", "hellinger"):
        chords = cdist(mapped(rows), mapped(columns))
        return chords**2 if metric == "hellinger" else 2 * np.arcsin(chords / 2)
    shares = [counts / counts.sum(1, keepdims=True) for counts in (rows, columns)]
    return cdist(*shares) if metric == "euclidean" else cdist(*shares, "cityblock") / 2


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix])
@pytest.mark.parametrize("metric", ["fisher", "hellinger", "euclidean", "tv"])
def test_distance_matrix_is_accurate_symmetric_and_hollow(aitch, metric, layout):
    counts = histograms(70, 40, depth=30)[0].astype(float)
    counts[1], counts[2] = 7 * counts[0], counts[0] * (1 + 1e-5 * np.arange(40))
    aitch("kernel", aitch.corpus(layout(counts)), "--metric", metric, "-o", "m.h5")
    matrix = aitch.read("m.h5", "X")
    assert np.abs(matrix - expected_distances(metric, counts, counts)).max() < 2e-6
    assert np.array_equal(matrix, matrix.T) and not matrix.diagonal().any() and matrix[0, 1] == 0


def test_diffusion_kernel_of_queries_with_empty_rows_on_any_ranks(aitch):
    counts = histograms(80, 25, depth=40)[0]
    expected = np.exp(-(expected_distances("fisher", counts[78:], counts[:78]) ** 2) / 0.4)
    counts[[0, 40, 79]] = 0
    expected[:, [0, 40]] = expected[1] = np.nan
    data, queries = aitch.corpus(sp.csr_matrix(counts[:78])), aitch.corpus(counts[78:], name="q.h5")
    for ranks in (1, 2, 3):
        options = ("--metric", "hellinger", "--diffusion-time", 0.4, "--queries", queries)
        aitch("kernel", data, *options, "-o", f"{ranks}.h5", ranks=ranks)
        assert aitch.read(f"{ranks}.h5", "X").tobytes() == aitch.read("1.h5", "X").tobytes()
    np.testing.assert_allclose(aitch.read("1.h5", "X"), expected, atol=2e-6)


def test_export_gives_a_named_square_table(aitch):
    data = aitch.corpus(np.array([[1, 0], [0, 1], [1, 1]]), sample_names=[b"gut", b"palm", b"tongue"])
    aitch("kernel", data, "--metric", "tv", "-o", "m.h5")
    aitch("export", "m.h5", "-o", "m.tsv")
    table = [line.split("\t") for line in (aitch.folder / "m.tsv").read_text("utf-8-sig").splitlines()]
    assert table[0][1:] == [row[0] for row in table[1:]] == ["gut", "palm", "tongue"]
    assert [float(value) for value in table[1][1:]] == [0, 1, 0.5]


def test_refusals(aitch):
    with h5py.File(aitch.folder / "tall.h5", "w") as file:
        file["X"] = np.ones((65537, 2), "u1")
    assert "65536 columns" in aitch.refusal("kernel", "tall.h5", "--metric", "fisher", "-o", "m.h5")
    assert "not one" in aitch.refusal("kernel", "tall.h5", "--metric", "tv", "--diffusion-time", 1, "-o", "m.h5")
