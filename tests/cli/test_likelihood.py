"""The methods that take the likelihood's fit as it is."""

import h5py
import numpy as np
import pytest
from support import histograms

METHODS = {"le-cuturi": ("--steps", 30), "pfim": ("--steps", 30), "lebanon": ()}


@pytest.mark.parametrize("method", METHODS)
def test_model_has_the_same_bits_on_any_ranks(aitch, method):
    data = aitch.corpus(histograms(200, 21)[0], feature_names=[b"word%d" % j for j in range(21)])
    for ranks in (1, 3):
        printed = aitch("learn", data, "--method", method, *METHODS[method], "-o", f"{ranks}.h5", ranks=ranks).stdout
    assert "Gained most weight: word" in printed
    alpha, weights, fitted = aitch.read("1.h5", "alpha", "lambda", "fitted/lambda")
    assert np.array_equal([alpha, weights], aitch.read("3.h5", "alpha", "lambda"))
    assert np.all(alpha == 1) == (method != "le-cuturi")
    assert np.allclose(weights, 1 / fitted / np.sum(1 / fitted) if method == "lebanon" else fitted)
    with h5py.File(aitch.folder / "1.h5") as file:
        assert file.attrs["smoothing"] == 0.01
        assert len(file["trace/step"]) == len(file["trace/acceptance"]) > 1


@pytest.mark.parametrize(
    ("method", "grid", "settings"), [("le-cuturi", "short", 9), ("le-cuturi", "full", 108), ("pfim", "full", 6)]
)
def test_the_lowest_davies_bouldin_index_chooses_from_the_grid(aitch, method, grid, settings):
    data = aitch.corpus(histograms(100, 12)[0])
    aitch("learn", data, "--method", method, "--grid", grid, "--steps", 20, "--select-clusters", 4, "-o", "m.h5")
    points = aitch.summary("m.h5")["fit"]["grid"]
    assert len({(point["alpha_step"], point["lambda_step"], point["alpha_penalty"]) for point in points}) == settings
    best = min(points, key=lambda point: point["davies_bouldin"])
    assert best["chosen"]
    aitch("cluster", data, "-m", "m.h5", "--clusters", 4, "-o", "c.h5")
    assert aitch.summary("c.h5")["davies_bouldin"] == pytest.approx(best["davies_bouldin"], rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
def test_extreme_rows_give_finite_parameters_and_distances(aitch, method):
    data = aitch.corpus(np.array([[9999, 1, 0], [1, 9999, 0], [1e300, 1e-300, 0], [1e-300, 1e-300, 0]]))
    aitch("learn", data, "--method", method, "-o", "m.h5")
    assert np.isfinite(np.log(aitch.read("m.h5", "alpha", "lambda"))).all()
    aitch("kernel", data, "-m", "m.h5", "-o", "k.h5")
    assert np.isfinite(aitch.read("k.h5", "X")).all()


def test_a_grid_on_equal_rows_says_that_it_cannot_choose(aitch):
    done = aitch("learn", aitch.corpus(np.ones((30, 4))), "--method", "pfim", "--steps", 5, "-o", "m.h5", ranks=2)
    assert "cannot choose" in done.stderr
