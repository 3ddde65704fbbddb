"""What is kept, resumed, made again and refused; and that nothing finished is lost on the way."""

import os
import shutil
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest
from support import command, histograms
from test_atlas import bits

ATLAS = ("atlas", "corpus.h5", "--metric", "fisher", "-o", "out")


@pytest.fixture
def out(aitch):
    aitch.corpus(np.tile(histograms(30, 10)[0], (2, 1)))
    aitch(*ATLAS)
    return aitch.folder / "out"


def files_in(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and ".aitch-" not in path.name}


def flip(path, dataset):
    with h5py.File(path) as file:
        place = file[dataset].id.get_offset() + file[dataset].nbytes - 1
    content = bytearray(path.read_bytes())
    content[place] ^= 1
    path.write_bytes(content)


def test_a_refused_rerun_leaves_the_atlas_whole(aitch, out):
    before = files_in(out)
    assert "only 30 rows are distinct" in aitch.refusal(*ATLAS, "--clusters", 31, "--force")
    assert "only 30 rows are distinct" in aitch.refusal(*ATLAS, "--clusters", 31, "--seed", 1, "--force")
    assert files_in(out) == before


def test_a_rerun_that_cannot_write_leaves_the_atlas_whole_and_then_resumes(aitch, out):
    before, rerun = files_in(out), (*ATLAS, "--seed", 1, "--force")
    (out / "markers.h5.aitch-new").mkdir()
    aitch(*rerun, code=1)
    assert files_in(out) == before
    (out / "markers.h5.aitch-new").rmdir()
    assert "Keeping out/graph.h5" in aitch(*rerun, ranks=2).stdout
    aitch(*ATLAS[:-1], "fresh", "--seed", 1)
    assert bits(aitch, "out") == bits(aitch, "fresh") and not list(out.glob("*.aitch-*"))


def test_a_kill_amid_the_last_renaming_leaves_the_new_atlas(aitch, out):
    aitch(*ATLAS[:-1], "new", "--clusters", 7)
    for name in ("clusters.h5", "markers.h5", "view.json", "summary.json"):
        shutil.copy(aitch.folder / "new" / name, out / f"{name}.aitch-new")
    for folder in ("out", "new"):
        aitch("export", folder, "-o", f"{folder}.csv")
    assert (aitch.folder / "out.csv").read_text() == (aitch.folder / "new.csv").read_text()
    assert aitch(*ATLAS, "--clusters", 7).stdout.count("Keeping") == 6


def test_the_search_outlasts_a_failure_between_the_index_and_the_graph(aitch):
    aitch.corpus(histograms(6000, 30, classes=8, depth=40)[0])
    options = (*ATLAS, "--search", "cells", "--checkpoint-every", 0)
    (aitch.folder / "out/graph.h5").mkdir(parents=True)
    aitch(*options, code=1)
    assert (aitch.folder / "out/index.h5").exists()
    (aitch.folder / "out/graph.h5").rmdir()
    assert "resuming atlas.1.knn" in aitch(*options).stderr


def test_an_earlier_algorithm_is_kept_unless_forced(aitch, out):
    with h5py.File(out / "map.h5", "r+") as file:
        file.attrs["algorithm"] = "0"
    kept = aitch(*ATLAS)
    assert kept.stdout.count("Keeping") == 6 and "earlier version of the algorithm" in kept.stderr
    forced = aitch(*ATLAS, "--force").stdout
    assert "Keeping out/graph.h5" in forced and "Keeping out/map.h5" not in forced
    assert "earlier version" not in aitch(*ATLAS).stderr


@pytest.mark.parametrize(
    ("name", "dataset", "reader"),
    [
        ("clusters.h5", "assignments", ("export", "out")),
        ("map.h5", "X", ("query", "out", "corpus.h5")),
        ("annotations.h5", "totals", ("export", "out")),
        ("model.h5", "lambda", ("knn", "corpus.h5", "-m", "out/model.h5")),
        ("graph.h5", "distances", ("export", "out/graph.h5")),
        ("index.h5", "entries", ("query", "out", "corpus.h5")),
        ("markers.h5", None, ("export", "out")),
    ],
)
def test_damage_is_named_by_whatever_reads_it_and_mended_by_force(aitch, out, name, dataset, reader):
    whole = bits(aitch, "out")
    flip(out / name, dataset) if dataset else os.truncate(out / name, 2000)
    assert name in aitch.refusal(*reader, "-o", "read.csv")
    assert name in aitch.refusal(*ATLAS, ranks=2)
    aitch(*ATLAS, "--force")
    assert bits(aitch, "out") == whole


def test_a_damaged_corpus_is_refused(aitch):
    aitch("synth", "--rows", 5000, "--bins", 20, "-o", "corpus.h5")
    flip(aitch.folder / "corpus.h5", "X")
    assert "corpus.h5: /X is damaged" in aitch.refusal("info", "corpus.h5", ranks=2)


def test_leftovers_go_only_if_their_owner_is_known_to_be_dead(aitch):
    aitch.corpus(histograms(6000, 30)[0])
    kernel = ("kernel", "corpus.h5", "--metric", "js", "-o", "big.h5")
    small = ("synth", "--rows", 5, "--bins", 5, "-o", "small.h5")
    with subprocess.Popen(command(*kernel), cwd=aitch.folder, stderr=subprocess.DEVNULL) as job:
        while not list(aitch.folder.glob("*.aitch-partial")):
            assert job.poll() is None
            time.sleep(0.0005)
        job.send_signal(signal.SIGSTOP)
        lock = aitch.folder / "big.h5.aitch-lock"
        mark = lock.read_text()
        lock.unlink()
        lock.write_text(mark)  # nobody holds this one, as on a node that does not see the job's lock
        aitch(*small)
        live = list(aitch.folder.glob("*.aitch-*"))
        job.kill()
        os.waitid(os.P_PID, job.pid, os.WEXITED | os.WNOWAIT)  # dead, but it still has its number
        aitch(*small)
        assert not list(aitch.folder.glob("*.aitch-*"))
    assert len(live) == 2
    elsewhere, old = aitch.folder / ".aitch-input-0123456789ab-77-0", aitch.folder / "old.h5.aitch-partial"
    elsewhere.mkdir()
    old.touch()
    os.utime(old, (0, 0))
    aitch(*small)
    assert list(aitch.folder.glob("*.aitch-*")) == [elsewhere]
