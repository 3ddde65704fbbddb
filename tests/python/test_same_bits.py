"""Python and the program give the same results, and take each other's files."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import aitch
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from corpora import read_corpus
from numpy.testing import assert_array_equal
from support import histograms, real_data

layouts = pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix])
FIELDS = {
    "labels_": ("clusters.h5", "assignments"),
    "medoid_indices_": ("clusters.h5", "medoids"),
    "neighbors_": ("graph.h5", "indices"),
    "distances_": ("graph.h5", "distances"),
    "embedding_": ("map.h5", "X"),
}


def assert_same_atlas(atlas, program, folder):
    for attribute, (file, dataset) in FIELDS.items():
        assert_array_equal(getattr(atlas, attribute), program.read(f"{folder}/{file}", dataset), strict=True)


def assert_same_answers(atlas, new, program, folder):
    program("query", folder, program.corpus(new, "new.h5"), "-o", "answers.h5", "--force")
    found = (atlas.predict(new), atlas.transform(new), *atlas.kneighbors(new))
    for ours, theirs in zip(found, program.read("answers.h5", "clusters", "map", "distances", "indices"), strict=True):
        assert_array_equal(ours, theirs, strict=True)


@layouts
def test_an_atlas_with_copies_and_an_empty_row(program, counts, layout):
    counts[5], counts[9] = 0, 2 * counts[8]
    program("atlas", program.corpus(layout(counts[:260])), "-o", "out", "--seed", 3, "-k", 9, ranks=2)
    with pytest.warns(UserWarning, match="1 of 260 rows is all zeros"):
        atlas = aitch.Atlas(n_neighbors=9, random_state=3, n_jobs=3).fit(layout(counts[:260]))
    assert_same_atlas(atlas, program, "out")
    assert atlas.labels_[5] == -1 and atlas.labels_.max() == 3
    assert_same_answers(atlas, layout(counts[260:]), program, "out")
    program("export", "out", "--markers", "-o", "markers.csv")
    pd.testing.assert_frame_equal(atlas.markers_, pd.read_csv("markers.csv"), check_dtype=False, rtol=1e-4)


def test_the_programs_folder_loads_and_is_not_needed_again(program, counts):
    options = ("--clusters", 3, "--seed", 7, "-k", 8, "--metric", "fisher", "--recall", 0.9)
    program("atlas", program.corpus(counts[:260]), "-o", "out", *options)
    shutil.copytree("out", "copy")
    atlas = aitch.load(Path("copy"))
    shutil.rmtree("copy")
    assert_same_atlas(atlas, program, "out")
    assert_same_answers(atlas, counts[260:], program, "out")
    assert atlas.get_params() == aitch.Atlas(8, 3, random_state=7, metric="fisher", recall=0.9).get_params()


def test_the_program_takes_a_saved_folder_for_its_own(program, counts):
    frame = pd.DataFrame(counts[:260]).add_prefix("bin").add_prefix("row", axis=0)
    frame.to_csv("table.csv")
    atlas = aitch.Atlas().fit(frame)
    atlas.save("saved")
    program("atlas", "table.csv", "-o", "out")
    assert sorted(os.listdir("saved")) == sorted(os.listdir("out"))
    assert_same_atlas(atlas, program, "out")
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        assert_same_answers(atlas, counts[260:], program, "saved")
    program("export", "saved", "-o", "rows.csv")
    assert pd.read_csv("rows.csv", index_col="sample")["cluster"].to_dict() == dict(
        zip(frame.index, atlas.labels_, strict=True)
    )
    assert program("atlas", "table.csv", "-o", "saved").stdout.count("Keeping") == 6


def test_saving_replaces_nothing_of_the_users_unasked(program, counts):
    first, second = (aitch.Atlas(n_clusters=clusters).fit(counts) for clusters in (2, 3))
    first.save("out")
    first.save("out")
    with pytest.raises(ValueError, match="came from other data or options.*force=True"):
        second.save("out")
    assert_same_atlas(first, program, "out")
    Path("out/notes.txt").write_text("mine")
    second.save("out", force=True)
    assert_same_atlas(second, program, "out")
    assert Path("out/notes.txt").read_text() == "mine"
    for name in ("report.html", "summary.json", "map.h5", "map.svg", "view.json"):
        mine = Path(f"with-{name}") / name
        mine.parent.mkdir()
        mine.write_text("mine")
        with pytest.raises(ValueError, match=name):
            first.save(mine.parent)
        assert list(mine.parent.iterdir()) == [mine] and mine.read_text() == "mine"
    with pytest.raises(ValueError, match="force=True"):
        aitch.MetricLearner().fit(counts).save("out/notes.txt")
    with pytest.raises(ValueError, match="out/notes.txt is a file"):
        first.save("out/notes.txt", force=True)
    assert Path("out/notes.txt").read_text() == "mine"


def test_load_refuses_what_is_not_a_whole_result(program, counts):
    aitch.Atlas().fit(counts).save("out")
    summary = Path("out/summary.json")
    for path, message in (("missing", "missing"), (program.corpus(counts), "aitch.read"), (".", "summary.json")):
        with pytest.raises(ValueError, match=message):
            aitch.load(path)
    Path("out/map.h5").write_bytes(Path("out/map.h5").read_bytes()[:3000])
    with pytest.raises(ValueError, match="out/map.h5"):
        aitch.load("out")
    summary.write_text(json.dumps(json.loads(summary.read_text()) | {"format_version": 99}))
    with pytest.raises(ValueError, match="newer aitch"):
        aitch.load("out")


@layouts
def test_the_single_steps(program, counts, layout):
    rows, new = layout(counts[:260]), layout(counts[260:])
    program("run", program.corpus(rows), "-o", "out", "--seed", 2, "-k", 6, "--clusters", 5)
    model = ("-m", "out/model.h5", "--seed", 2)
    program("transform", program.corpus(new, "new.h5"), *model, "-o", "mapped.h5")
    program("cluster", "new.h5", "--medoids", "out/clusters.h5", "-o", "assigned.h5")
    program("index", "corpus.h5", *model, "-k", 7, "-o", "index.h5")
    program("query", "index.h5", "new.h5", "-o", "answers.h5")

    learned = aitch.MetricLearner(random_state=2).fit(rows)
    for learner in (learned, aitch.load("out/model.h5")):
        assert_array_equal((learner.alpha_, learner.lambda_), program.read("out/model.h5", "alpha", "lambda"))
        points = learner.transform(new)
        assert type(points) is type(new) and learner.random_state == 2
        assert_array_equal(sp.csr_matrix(points).toarray(), read_corpus("mapped.h5").counts, strict=True)
    learned.save("model.h5")
    program("knn", "corpus.h5", "-m", "model.h5", "--seed", 2, "-k", 6, "-o", "graph.h5")

    for metric in ("learned", "model.h5"):
        medoids = aitch.KMedoids(5, metric=metric, random_state=2).fit(rows)
        assert_array_equal(medoids.labels_, program.read("out/clusters.h5", "assignments"))
        assert_array_equal(medoids.medoid_indices_, program.read("out/clusters.h5", "medoids"))
        assert_array_equal(medoids.predict(new), program.read("assigned.h5", "assignments"))
    transformer = aitch.KNeighborsTransformer(6, random_state=2)
    graph = transformer.fit_transform(rows)
    for name in ("graph.h5", "out/neighbors.h5"):
        assert_array_equal(graph.indices.reshape(-1, 7)[:, 1:], program.read(name, "indices"))
        assert_array_equal(graph.data.reshape(-1, 7)[:, 1:], program.read(name, "distances"))
    assert_array_equal(transformer.transform(new).data, program.read("answers.h5", "distances").ravel())


def test_read_gives_names_and_labels_which_reach_the_atlas(program):
    counts, classes = histograms(80, 12)
    frame = pd.DataFrame(counts).add_prefix("été").add_prefix("plot", axis=0).assign(site=np.array([*"abcd"])[classes])
    frame.to_csv("table.csv")
    table = aitch.read(Path("table.csv"), labels="site", drop_features="11$")
    assert_array_equal(table.X, counts[:, :11].astype("i4"), strict=True)
    assert list(table.sample_names) == list(frame.index) and list(table.feature_names) == list(frame.columns[:11])
    assert list(table.labels) == list(frame["site"])
    program("atlas", "table.csv", "--labels", "site", "--drop-bins", "11$", "-o", "out")
    atlas = aitch.Atlas().fit(table)
    assert_same_atlas(atlas, program, "out")
    assert atlas.summary_["labels"] == json.loads(Path("out/summary.json").read_text())["labels"]
    with pytest.raises(ValueError, match="keep_features and drop_features"):
        aitch.read("table.csv", labels="site", keep_features="nothing")


def test_names_and_paths_that_are_not_utf8_survive(program, counts):
    path = os.fsdecode(b"caf\xe9.h5")
    table = aitch.read(program.corpus(counts, path, feature_names=[b"caf\xe9%d" % bin for bin in range(40)]))
    assert os.fsencode(table.feature_names[0]) == b"caf\xe90"
    program("atlas", path, "-o", "out")
    assert_array_equal(aitch.load("out").predict(table), program.read("out/clusters.h5", "assignments"))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["10x", "moving_pictures_feature-table.biom", "wu2020_200_v0_6.h5ad"])
def test_real_files(program, name):
    path = real_data(f"formats/{name}")
    program("atlas", path, "-o", "out")
    assert_same_atlas(aitch.Atlas().fit(aitch.read(path)), program, "out")


def test_the_package_installs_the_command_and_needs_no_mpi(program, counts):
    command = Path(sys.executable).with_name("aitch")
    subprocess.run([command, "atlas", program.corpus(counts), "-o", "out"], check=True)
    assert_same_atlas(aitch.Atlas().fit(counts), program, "out")
    assert aitch.__version__ in program("--version").stdout
    assert "libmpi" not in Path("/proc/self/maps").read_text()


def test_a_list_of_files_is_one_table(counts, tmp_path):
    paths = [tmp_path / "first.npy", tmp_path / "second.npy"]
    for path, part in zip(paths, np.array_split(counts, 2), strict=True):
        np.save(path, part)
    joined, whole = aitch.Atlas().fit(paths), aitch.Atlas().fit(counts)
    assert np.array_equal(joined.embedding_, whole.embedding_, equal_nan=True)
    assert np.array_equal(joined.predict(counts[:9]), whole.labels_[:9])
