"""The estimators that a release pickled still answer as they did."""

import pickle

import anndata
import h5py
import numpy as np
import pytest
from sklearn.base import clone
from support import ROOT

PICKLES = sorted((ROOT / "tests" / "released").glob("*/estimators.pickle"))


@pytest.mark.filterwarnings("ignore:.*all zeros", "ignore:.*no bin in common")
@pytest.mark.parametrize("path", PICKLES, ids=lambda path: path.parent.name)
def test_a_released_pickle_loads_answers_and_pickles_again(path, tmp_path):
    table = anndata.read_h5ad(path.parent / "ward_seven" / "cells.h5ad").to_df()
    loaded = pickle.loads(path.read_bytes())
    for atlas, learner, neighbors, medoids in (loaded, pickle.loads(pickle.dumps(loaded))):
        found = {
            "clusters": atlas.predict(table),
            "places": atlas.transform(table),
            "mapped": learner.transform(table),
            "graph": neighbors.transform(table).indices,
            "assignments": medoids.predict(table),
        }
        with h5py.File(path.with_suffix(".answers")) as file:
            for name, values in found.items():
                assert np.allclose(values, file[name], atol=1e-4, equal_nan=True), name
        atlas.save(tmp_path / "atlas")
        assert "<img" in atlas._repr_html_() and clone(atlas).get_params() == atlas.get_params()
