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
        assert set(given.obsp) == set(exported.obsp)
        assert all((given.obsp[name] != graph).nnz == 0 for name, graph in exported.obsp.items())
        assert "“type”" in atlas._repr_html_()
    assert (cells.X != exported.X).nnz == 0


def test_annotate_finds_the_counts(cells):
    expected = aitch.annotate(cells.copy()).embedding_
    bare = cells.copy()
    normalise(bare)
    assert_array_equal(aitch.annotate(bare).embedding_, expected)
    bare.X = bare.X.multiply(np.linspace(0.5, 1.5, 60)).tocsr()
    with pytest.raises(ValueError, match="logarithms.*No other layer.*as_counts"):
        aitch.annotate(bare)
    assert not np.array_equal(aitch.annotate(bare, as_counts=True).embedding_, expected)

    cells.layers["counts"], cells.raw = cells.X.copy(), cells.copy()
    sc.pp.normalize_total(cells)
    with pytest.warns(UserWarning, match="layer='counts'"):
        aitch.annotate(cells.copy())
    sc.pp.log1p(cells)
    for values in (cells.X, cells.X.toarray() - 1):
        cells.X = values
        with pytest.warns(UserWarning, match="taken from 'counts'"):
            assert_array_equal(aitch.annotate(cells).embedding_, expected)
    with pytest.raises(ValueError, match="no layer 'count'.*layer='counts'"):
        aitch.annotate(cells, "count")
    assert_array_equal(aitch.annotate(cells[:, :10].copy(), layer="raw").embedding_, expected)


def test_the_report_holds_only_the_columns_that_were_named(cells, tmp_path):
    cells.obs["patient"] = ["Quillfeather", "Marrowgate"] * 100
    for name, atlas, shown in (
        ("plain", aitch.annotate(cells), False),
        ("fitted", aitch.Atlas().fit(cells), False),
        ("shown", aitch.annotate(cells, show="patient"), True),
        ("given", aitch.Atlas().fit(cells, metadata=cells.obs[["patient"]]), True),
    ):
        atlas.save(tmp_path / name)
        page = (tmp_path / name / "report.html").read_text()
        assert "patient" in page and ("Quillfeather" in page) == shown and str(tmp_path) not in page


def test_names_given_to_the_clusters_outlast_another_annotate(cells):
    aitch.annotate(cells, n_clusters=2)
    cells.obs["aitch"] = named = cells.obs["aitch"].cat.rename_categories(["T cells", "B cells"])
    with pytest.warns(UserWarning, match="aitch_before_aitch"):
        aitch.annotate(cells)
    aitch.annotate(cells, n_clusters=3)
    assert cells.obs["aitch_before_aitch"].equals(named) and cells.obs["aitch"].nunique() == 3


def test_new_cells_are_checked_by_their_genes_if_they_name_them(cells):
    atlas = aitch.annotate(cells)
    assert_array_equal(atlas.predict(cells), atlas.labels_)
    with pytest.raises(ValueError, match="'g59'"):
        atlas.predict(cells[:, ::-1])
    with pytest.warns(UserWarning, match="feature names"):
        assert_array_equal(atlas.predict(cells.X), atlas.labels_)


def test_failed_cells_are_left_out_unless_told_otherwise(cells):
    counts = 50 * cells.X.toarray()
    counts[3] = np.eye(60)[0]
    cells.X = counts
    assert aitch.annotate(cells).labels_[3] == -1
    assert cells.obs["aitch_left_out"].dropna().to_dict() == {"cell3": "too few counts"}
    assert aitch.annotate(cells, min_total=0).labels_.min() == 0 and "aitch_left_out" not in cells.obs


def test_a_graph_under_its_own_key_stays_usable(cells):
    cells.obsp["own"], cells.obsp["connectivities"] = (n * sp.identity(200, format="csr") for n in (2, 3))
    cells.uns["neighbors"], cells.uns["second"] = (
        {"connectivities_key": "own"},
        {"connectivities_key": "connectivities"},
    )
    aitch.annotate(cells)
    graphs = [cells.obsp[cells.uns[key]["connectivities_key"]] for key in ("neighbors_before_aitch", "second")]
    assert [graph.sum() for graph in graphs] == [400, 600]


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


def test_a_backed_anndata_is_streamed_from_its_file_unless_it_has_changed(cells):
    cells.write_h5ad("cells.h5ad")
    backed, expected = anndata.read_h5ad("cells.h5ad", backed="r"), aitch.Atlas().fit(cells)
    streamed = aitch.Atlas().fit(backed)
    backed.obs["plate"] = np.arange(backed.n_obs) % 2
    changed = aitch.Atlas().fit(backed)
    assert [atlas.summary_["data"]["name"].endswith("cells.h5ad") for atlas in (streamed, changed)] == [True, False]
    np.testing.assert_array_equal(streamed.levels_, expected.levels_)
    assert expected.labels_.tolist() in expected.levels_.T.tolist()


def test_read_takes_only_the_rows_that_are_chosen(cells):
    cells.write_h5ad("cells.h5ad")
    first = cells.obs["type"].iloc[0]
    table = aitch.read("cells.h5ad", where=f"type={first}")
    assert table.sample_names.tolist() == cells.obs_names[cells.obs["type"] == first].tolist()
