"""annotate, and scanpy's own steps on aitch's results."""

import aitch
import anndata
import numpy as np
import pandas as pd
import pytest
import scanpy as sc
import scipy.sparse as sp
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score
from support import histograms


@pytest.fixture
def cells():
    counts, types = histograms(200, 60, depth=150)
    known = pd.DataFrame({"type": pd.Categorical(types)}, [f"cell{row}" for row in range(200)])
    return anndata.AnnData(sp.csr_matrix(counts, dtype="f4"), known, pd.DataFrame(index=[f"g{n}" for n in range(60)]))


def normalise(cells):
    sc.pp.normalize_total(cells)
    sc.pp.log1p(cells)


def test_annotate_adds_the_fields_of_the_export(program, cells):
    cells.write_h5ad("cells.h5ad")
    program("atlas", "cells.h5ad", "-o", "out", "-k", 10)
    program("export", "out", "--into", "cells.h5ad", "-o", "exported.h5ad")
    exported = anndata.read_h5ad("exported.h5ad")
    for given in (cells, anndata.read_h5ad("cells.h5ad", backed="r")):
        atlas = aitch.annotate(given, n_neighbors=10)
        pd.testing.assert_frame_equal(given.obs, exported.obs)
        np.testing.assert_equal(dict(given.uns), dict(exported.uns))
        np.testing.assert_equal(dict(given.obsm), dict(exported.obsm))
        assert list(given.obsp) == list(exported.obsp)
        assert all((given.obsp[name] != graph).nnz == 0 for name, graph in exported.obsp.items())
        assert "“type”" in atlas._repr_html_()
    assert (cells.X != exported.X).nnz == 0


def test_annotate_points_to_the_counts(cells):
    expected = aitch.annotate(cells.copy()).embedding_
    bare = cells.copy()
    normalise(bare)
    bare.uns.clear()
    with pytest.raises(ValueError, match="logarithms.*No other layer.*expm1"):
        aitch.annotate(bare)
    cells.layers["counts"], cells.raw = cells.X.copy(), cells.copy()
    sc.pp.normalize_total(cells)
    with pytest.warns(UserWarning, match="layer='counts'"):
        aitch.annotate(cells.copy())
    sc.pp.log1p(cells)
    with pytest.raises(ValueError, match="logarithms.*layer='raw' or layer='counts'"):
        aitch.annotate(cells)
    cells.X = cells.X.toarray() - 1
    with pytest.raises(ValueError, match="negative.*layer='counts'"):
        aitch.annotate(cells)
    with pytest.raises(ValueError, match="no layer 'count'.*layer='counts'"):
        aitch.annotate(cells, "count")
    assert "aitch" not in cells.obs
    assert_array_equal(aitch.annotate(cells, layer="counts").embedding_, expected)
    assert_array_equal(aitch.annotate(cells[:, :10].copy(), layer="raw").embedding_, expected)


def test_another_tools_graph_is_kept_and_aitchs_own_is_replaced(cells):
    cells.obsp["distances"] = cells.obsp["connectivities"] = sp.identity(200, format="csr")
    cells.uns["neighbors"] = {"distances_key": "distances", "params": {"n_neighbors": 3}}
    aitch.annotate(cells, n_clusters=3)
    aitch.annotate(cells, n_clusters=20)
    assert cells.obs["aitch"].nunique() == 20 and set(cells.uns) == {"neighbors", "neighbors_before_aitch"}
    kept = cells.uns["neighbors_before_aitch"]
    assert kept["params"] == {"n_neighbors": 3} and cells.obsp[kept["distances_key"]].nnz == 200
    assert len(cells.obsp) == 4


@pytest.mark.filterwarnings("ignore")
def test_a_view_with_an_empty_cell_and_repeated_names(cells):
    cells.X = sp.diags(np.sign(np.arange(200.0))) @ cells.X
    cells.obs_names = ["twin"] * 2 + list(cells.obs_names[2:])
    view = cells[:150]
    aitch.annotate(view)
    assert list(view.obs["aitch"].isna()) == [True] + [False] * 149 and "aitch" not in cells.obs


@pytest.mark.filterwarnings("ignore:.*all zeros")
def test_the_transformer_searches_for_scanpy(cells):
    cells.X = sp.diags(np.sign(np.arange(200.0))) @ cells.X
    sc.pp.neighbors(cells, use_rep="X", transformer=aitch.KNeighborsTransformer())
    sc.tl.leiden(cells, flavor="igraph", n_iterations=2)
    assert adjusted_rand_score(cells.obs["type"], cells.obs["leiden"]) > 0.9
    assert cells.obsp["connectivities"][0].nnz == 0
    sc.pp.pca(cells, 5)
    with pytest.raises(ValueError, match="use_rep='X'"):
        sc.pp.neighbors(cells, transformer=aitch.KNeighborsTransformer())
