"""An atlas in other tools' formats, read back by those tools."""

import csv

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from peers import needs_peers, run_python
from support import Aitch, histograms, real_data

pytestmark = pytest.mark.filterwarnings("ignore:Element .* without encoding metadata")

ROWS, EMPTY = 200, 9
COUNTS, GROUPS = histograms(ROWS, 30, classes=3)
COUNTS[EMPTY], COUNTS[1] = 0, COUNTS[0]
GROUPS[1] = GROUPS[0]
NAMES = [f"cell {row}" for row in range(ROWS - 3)] + ["=cmd()", 'a "b", c', "<script>é"]
GENES = [f"=gene{bin}" for bin in range(30)]


def save_cells(path, rows=slice(None)):
    obs = pd.DataFrame({"type": [f"@t{group}" for group in GROUPS], "total": np.arange(ROWS) / 2}, NAMES)
    cells = anndata.AnnData(sp.csr_matrix(COUNTS, dtype="f4"), obs, pd.DataFrame(index=GENES))
    cells.layers["twice"], cells.obsm["X_pca"], cells.uns["who"] = 2 * cells.X, COUNTS[:, :2] / 1, "me"
    cells.obsp["distances"] = cells.obsp["connectivities"] = sp.eye(ROWS, format="csr")
    cells.uns["neighbors"] = {"distances_key": "distances", "connectivities_key": "connectivities"}
    cells[rows].copy().write_h5ad(path)


def save_old_cells(path):
    """As AnnData 0.7 wrote it."""
    with h5py.File(path, "w") as file:
        file["X"] = COUNTS.astype("f4")
        for frame, index, columns in (("obs", NAMES, ["type"]), ("var", GENES, [])):
            file[f"{frame}/_index"] = index
            tags = {"encoding-type": "dataframe", "encoding-version": "0.1.0"}
            file[frame].attrs.update(tags | {"_index": "_index", "column-order": columns})
        file["obs/__categories/type"], file["obs/type"] = ["@t0", "@t1", "@t2"], GROUPS.astype("i1")
        file["obs/__categories/type"].attrs["ordered"] = False
        file["obs/type"].attrs["categories"] = file["obs/__categories/type"].ref


@pytest.fixture(scope="module")
def atlas(tmp_path_factory):
    aitch = Aitch(tmp_path_factory.mktemp("export"))
    save_cells(aitch.folder / "cells.h5ad")
    save_old_cells(aitch.folder / "old.h5ad")
    aitch("atlas", "cells.h5ad", "--labels", "type", "--metric", "fisher", "-o", "out")
    return aitch


def read_table(atlas, *arguments):
    atlas("export", *arguments, "-o", "table.csv", "--force", ranks=2)
    with open(atlas.folder / "table.csv", newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_table_of_rows(atlas):
    table = read_table(atlas, "out")
    assert list(table[0]) == [
        "row",
        "sample",
        "cluster",
        "map_x",
        "map_y",
        "total",
        "type",
        "metadata_total",
        "path",
        "left_out",
    ]
    assert [line["sample"] for line in table[-3:]] == ["'=cmd()", *NAMES[-2:]]
    assert [line["type"] for line in table] == [f"'@t{group}" for group in GROUPS]
    assert [int(line["cluster"] or -1) for line in table] == atlas.read("out/clusters.h5", "assignments").tolist()
    assert [float(line["total"]) for line in table] == COUNTS.sum(1).tolist()
    places = np.array([[line["map_x"] or "nan", line["map_y"] or "nan"] for line in table], "f4")
    assert np.array_equal(places, atlas.read("out/map.h5", "X"), equal_nan=True)
    assert read_table(atlas, "out/clusters.h5") == table


def test_the_table_of_markers(atlas):
    table = read_table(atlas, "out", "--markers")
    bins, effects = atlas.read("out/markers.h5", "bins", "effects")
    assert len(table) == (bins >= 0).sum() and read_table(atlas, "out/markers.h5") == table
    for line in table:
        place = int(line["cluster"]), int(line["rank"]) - 1
        assert line["feature"] == "'" + GENES[bins[place]] and np.float32(line["effect"]) == effects[place]


def check_fields(atlas, cells):
    own = cells[NAMES]
    assert own.obs["aitch"].cat.codes.tolist() == atlas.read("out/clusters.h5", "assignments").tolist()
    assert np.array_equal(own.obsm["X_aitch"], atlas.read("out/map.h5", "X"), equal_nan=True)
    indices, distances = (np.delete(array, EMPTY, 0) for array in atlas.read("out/graph.h5", "indices", "distances"))
    graph, weights = (np.delete(own.obsp[name].toarray(), EMPTY, 0) for name in ("distances", "connectivities"))
    assert np.array_equal(np.take_along_axis(graph, indices, 1), distances)
    assert cells.obsp["distances"].nnz == indices.size and (np.take_along_axis(weights, indices, 1) > 0).all()
    weights = cells.obsp["connectivities"]
    assert (weights != weights.T).nnz == 0 and weights.max() == 1
    assert cells.uns["neighbors"]["params"]["n_neighbors"] == 16


def test_a_new_anndata_file(atlas):
    for _ in range(2):  # the same bytes need no --force
        atlas("export", "out", "-o", "new.h5ad", ranks=2)
    cells = anndata.read_h5ad(atlas.folder / "new.h5ad")
    check_fields(atlas, cells)
    assert list(cells.var_names) == GENES and cells.obs["type"].tolist() == [f"@t{group}" for group in GROUPS]


def test_into_keeps_all_that_the_file_held(atlas):
    before = (atlas.folder / "cells.h5ad").read_bytes()
    assert "_before_aitch" in atlas("export", "out", "--into", "cells.h5ad", "-o", "both.h5ad").stdout
    assert (atlas.folder / "cells.h5ad").read_bytes() == before
    cells, both = (anndata.read_h5ad(atlas.folder / name) for name in ("cells.h5ad", "both.h5ad"))
    check_fields(atlas, both)
    assert both.obs.drop(columns="aitch").equals(cells.obs) and both.uns["who"] == "me"
    assert (both.layers["twice"] != 2 * cells.X).nnz == 0 and np.array_equal(both.obsm["X_pca"], cells.obsm["X_pca"])
    assert (both.obsp[both.uns["neighbors_before_aitch"]["distances_key"]] != cells.obsp["distances"]).nnz == 0


@pytest.mark.parametrize("source", ["cells.h5ad", "old.h5ad"])
def test_a_second_export_keeps_the_first(atlas, source):
    atlas("export", "out", "--into", source, "-o", f"once-{source}")
    atlas("export", "out", "--into", f"once-{source}", "-o", f"twice-{source}")
    cells = anndata.read_h5ad(atlas.folder / f"twice-{source}")
    check_fields(atlas, cells)
    (earlier,) = [name for name in cells.obs if name.startswith("aitch_before")]
    assert cells.obs[earlier].equals(cells.obs["aitch"]) and cells.obs["type"].nunique() == 3


def test_into_matches_rows_by_name(atlas):
    cells = anndata.read_h5ad(atlas.folder / "cells.h5ad")
    anndata.concat([cells[::-1], anndata.AnnData(cells.X[:2], var=cells.var)]).write_h5ad(atlas.folder / "more.h5ad")
    assert "2 of its rows are not in" in atlas("export", "out", "--into", "more.h5ad", "-o", "matched.h5ad").stdout
    matched = anndata.read_h5ad(atlas.folder / "matched.h5ad")
    check_fields(atlas, matched)
    assert matched.obs["aitch"].isna().sum() == 3
    save_cells(atlas.folder / "fewer.h5ad", slice(5, None))
    assert "'cell 0' is not in" in atlas.refusal("export", "out", "--into", "fewer.h5ad", "-o", "refused.h5ad")


def test_what_is_refused(atlas):
    with h5py.File(atlas.folder / "linked.h5ad", "w") as file:
        file["obs"] = h5py.ExternalLink("cells.h5ad", "obs")
    for cause, line in (
        ("is an input", "out --into cells.h5ad -o ./cells.h5ad --force"),
        ("--force", "out -o cells.h5ad"),
        ("not an AnnData", "out --into out/map.h5 -o refused.h5ad"),
        ("not a plain group", "out --into linked.h5ad -o refused.h5ad"),
        ("end -o in .h5ad", "out --into cells.h5ad -o refused.csv"),
        ("make tables", "out --markers -o refused.h5ad"),
        ("reads tabs", "out --qiime -o refused.csv"),
        ("folder of an atlas", "out/graph.h5 -o refused.h5ad"),
        ("holds no distances", "out/graph.h5 --qiime -o refused.tsv"),
        ("summary.json", ". -o refused.csv"),
    ):
        assert cause in atlas.refusal("export", *line.split())
    assert not list(atlas.folder.glob("refused*")) and not list(atlas.folder.glob("*partial"))


def test_qiime_metadata(atlas):
    assert "1 names were changed" in atlas("export", "out", "--qiime", "-o", "metadata.tsv").stderr
    header, types, *lines = (line.split("\t") for line in (atlas.folder / "metadata.tsv").read_text().splitlines())
    assert header == ["sample-id", "aitch_cluster", "aitch_x", "aitch_y"]
    assert types == ["#q2:types", "categorical", "numeric", "numeric"]
    assert [line[0] for line in lines] == [name.replace("=", "'=") for name in NAMES]
    assert [int(line[1] or -1) for line in lines] == atlas.read("out/clusters.h5", "assignments").tolist()


SCANPY = """
import numpy as np, scanpy as sc
from sklearn.metrics import adjusted_rand_score
from umap.umap_ import fuzzy_simplicial_set
for name in {names}:
    cells = sc.read_h5ad(name)
    ours = cells.obsp["connectivities"].copy()  # umap clears the smallest in place
    sc.tl.leiden(cells, flavor="igraph", resolution=0.3)
    sc.tl.umap(cells)
    sc.pl.embedding(cells, "X_aitch", color=["aitch", "leiden"], show=False)
    filled = cells[cells.obs["aitch"].notna()]
    assert np.isfinite(filled.obsm["X_umap"]).all()
    assert adjusted_rand_score(filled.obs["aitch"], filled.obs["leiden"]) > {agreement}, name
graph, k = cells.obsp["distances"][filled.obs_names.map(cells.obs_names.get_loc)], 15
rows = np.flatnonzero(cells.obs["aitch"].notna())
indices, distances = np.full((len(cells), k + 1), -1), np.zeros((len(cells), k + 1), "f4")
indices[rows], distances[rows, 1:] = np.c_[rows, graph.indices.reshape(-1, k)], graph.data.reshape(-1, k)
theirs = fuzzy_simplicial_set(indices, k + 1, None, None, knn_indices=indices, knn_dists=distances)[0]
assert abs(theirs - ours).max() < 1e-3
"""


@needs_peers
def test_scanpy_works_at_once_on_new_current_and_old_files(atlas):
    code = "import anndata; anndata.read_h5ad('old.h5ad').write_h5ad('latest.h5ad')"
    run_python(atlas.folder, code)
    atlas("export", "out", "-o", "for-new.h5ad")
    for source in ("cells.h5ad", "old.h5ad", "latest.h5ad"):
        atlas("export", "out", "--into", source, "-o", f"for-{source}")
    names = [f"for-{name}.h5ad" for name in ("new", "cells", "old", "latest")]
    run_python(atlas.folder, SCANPY.format(names=names, agreement=0.9))


@needs_peers
def test_scanpy_on_a_published_file_of_the_old_layout(aitch):
    source = real_data("formats/wu2020_200_v0_6.h5ad")
    aitch("atlas", source, "-o", "out")
    aitch("export", "out", "--into", source, "-o", "wu.h5ad")
    run_python(aitch.folder, SCANPY.format(names=["wu.h5ad"], agreement=0.1))


@needs_peers
def test_scikit_bio_reads_the_distance_matrix(atlas):
    atlas("kernel", "cells.h5ad", "-m", "out/model.h5", "-o", "matrix.h5")
    assert "one was left out" in atlas("export", "matrix.h5", "--qiime", "-o", "distances.tsv").stderr
    code = "import numpy, skbio; m = skbio.DistanceMatrix.read('distances.tsv', 'lsmat')"
    code += "; numpy.save('read', m.data); print(m.ids)"
    assert run_python(atlas.folder, code).strip() == str(
        tuple(n.replace("=", "'=") for n in NAMES if n != NAMES[EMPTY])
    )
    expected = np.delete(np.delete(atlas.read("matrix.h5", "X"), EMPTY, 0), EMPTY, 1)
    assert np.allclose(np.load(atlas.folder / "read.npy"), expected, atol=1e-5)
