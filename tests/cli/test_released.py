"""The two promises of a release: its commands keep working, and what it stored opens or resumes."""

import json
import re
import shutil

import h5py
import numpy as np
import pandas as pd
import pytest
from faults import contents
from sklearn.metrics import adjusted_rand_score
from support import ROOT

RELEASES = sorted(path.parent for path in (ROOT / "tests" / "released").glob("*/flags.txt"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def release(request, aitch):
    """The release's folder, which is also copied into the test's."""
    shutil.copytree(request.param, aitch.folder, dirs_exist_ok=True)
    return request.param


def lines(path):
    found = [line.split() for line in path.read_text().splitlines()]
    assert found
    return found


def assert_close(aitch, old, new, *names):
    """Another CPU type rounds in its own way, which may also turn a near tie."""
    for name in names:
        a, b = aitch.read(old, name), aitch.read(new, name)
        assert (a.dtype, a.shape) == (b.dtype, b.shape), name
        assert np.allclose(a, b, atol=1e-4, equal_nan=True) if a.dtype.kind == "f" else np.mean(a == b) > 0.995, name


def keys(value, prefix=""):
    items = value.items() if isinstance(value, dict) else ()
    return {prefix}.union(*(keys(inner, f"{prefix}/{key}") for key, inner in items))


def fields(path):
    if path.suffix == ".json":
        return keys(json.loads(path.read_text()))
    with h5py.File(path) as file:
        return {*file.attrs, *((name, file[name].dtype.kind) for name in contents(path))}


def test_every_command_keeps_its_flags(aitch, release):
    for command, *flags in lines(release / "flags.txt"):
        assert flags and set(flags) <= set(re.findall(r"-[-\w]+", aitch(command, "--help").stdout)), command


def test_its_command_lines_write_all_that_they_did(aitch, release):
    stored = [
        path.relative_to(release) for path in release.rglob("*") if path.suffix == ".h5" or path.name == "summary.json"
    ]
    stored = [name for name in stored if not name.parts[0].startswith("stopped")]
    for name in stored:
        (aitch.folder / name).unlink()
    for line in lines(release / "finished.txt"):
        aitch(*line, "--force")
    for name in stored:
        assert fields(release / name) <= fields(aitch.folder / name), name
    assert_close(aitch, release / "corpus.h5", "corpus.h5", "X", "labels")


def test_its_files_open_and_a_finished_run_is_kept(aitch, release):
    for path in release.rglob("*.h5"):
        assert aitch("info", path).stdout
    aitch("export", "run/clusters.h5", "-o", "new.csv")
    assert (aitch.folder / "new.csv").read_text() == (release / "clusters.csv").read_text()
    assert "already holds" in aitch("run", "corpus.h5", "-k", 3, "-o", "run").stdout
    assert "</html>" in (aitch.folder / "run/report.html").read_text()


def test_its_metrics_medoids_and_classifiers_mean_the_same(aitch, release):
    aitch("knn", "corpus.h5", "-m", "run/model.h5", "-k", 3, "--search", "exact", "-o", "a.h5")
    assert_close(aitch, release / "run/neighbors.h5", "a.h5", "indices", "distances")
    aitch("transform", "corpus.h5", "-m", "mapped.h5", "-o", "b.h5")
    assert_close(aitch, release / "mapped.h5", "b.h5", "X")
    aitch("cluster", "corpus.h5", "--medoids", "run/clusters.h5", "-o", "c.h5")
    assert_close(aitch, release / "run/clusters.h5", "c.h5", "assignments", "distances")
    aitch("classify", "corpus.h5", "--trained", "classifier.h5", "-o", "d.h5")
    assert_close(aitch, release / "predictions.h5", "d.h5", "labels", "scores")


def test_its_checkpoints_resume_or_that_stage_alone_is_done_again(aitch, release):
    arrays = {"learn": ["alpha", "lambda"], "knn": ["indices"], "cluster": ["assignments"], "classify": ["labels"]}
    for *line, _, folder, _, output in lines(release / "stopped.txt"):
        stages = [path.stem for path in (release / folder).iterdir()]
        log = aitch(*line, "--checkpoint", folder, "-o", output, threads=2).stderr
        for stage in stages:
            redone = (release.name, stage) == ("0.1.0", "learn.select")
            assert (f"{stage} is from another release" if redone else f"resuming {stage}") in log
        assert stages and "damaged" not in log and not (aitch.folder / folder).exists()
        aitch(*line, "-o", "calm.h5", "--force")
        assert_close(aitch, "calm.h5", output, *arrays[line[0]])


ATLASES = [release for release in RELEASES if (release / "atlas").exists()]


@pytest.mark.parametrize("release", ATLASES, ids=lambda path: path.name, indirect=True)
def test_its_atlas_and_index_give_the_same_tables_and_answers(aitch, release):
    for table, options in (("rows.csv", []), ("markers.csv", ["--markers"])):
        aitch("export", "atlas", *options, "-o", f"new-{table}")
        old = pd.read_csv(release / table, dtype=str)
        assert pd.read_csv(aitch.folder / f"new-{table}", dtype=str)[old.columns].equals(old)
    aitch("export", "atlas", "--into", "ward_seven/cells.h5ad", "-o", "both.h5ad")
    aitch("query", "index.h5", "ward_seven/cells.h5ad", "-o", "a.h5")
    assert_close(aitch, release / "answers.h5", "a.h5", "indices", "distances", "labels")
    aitch("query", "atlas", "ward_seven/cells.h5ad", "-o", "b.h5")
    assert_close(aitch, release / "atlas-answers.h5", "b.h5", "indices", "labels", "clusters", "map")


@pytest.mark.parametrize("release", ATLASES, ids=lambda path: path.name, indirect=True)
def test_its_finished_atlas_is_kept_and_its_stopped_one_resumes(aitch, release):
    aitch("atlas", "ward_seven/cells.h5ad", "--labels", "kind", "-o", "atlas")
    for name in ("model.h5", "graph.h5", "map.h5", "clusters.h5"):
        assert contents(aitch.folder / "atlas" / name) == contents(release / "atlas" / name)
    stopped = [
        "atlas",
        "corpus.h5",
        "--metric",
        "fisher",
        "--checkpoint",
        "stopped/atlas.layout",
        "-o",
        "stopped-atlas",
    ]
    assert "resuming atlas.layout" in aitch(*stopped).stderr
    assert (
        adjusted_rand_score(aitch.read("corpus.h5", "labels"), aitch.read("stopped-atlas/clusters.h5", "assignments"))
        > 0.7
    )
