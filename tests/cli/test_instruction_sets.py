"""A job that is resumed on another type of CPU, or whose ranks run on several. SSE4 stands in for the older one."""

import json
import os
import platform
import signal
import subprocess
import time

import numpy as np
import pytest
from faults import contents, results
from support import BINARY, ROOT, command, histograms, mapped, needs_mpi

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="SSE4 is an instruction set of x86")
OLD = {"AITCH_INSTRUCTION_SET": "SSE4"}


def stop_once_saved(aitch, arguments, checkpoint, env):
    deadline = time.monotonic() + 120
    launch = command(*arguments, "--checkpoint-every", 0, "--quiet")
    with subprocess.Popen(launch, cwd=aitch.folder, env=os.environ | env, stdout=subprocess.DEVNULL) as job:
        while not (aitch.folder / checkpoint).exists() and job.poll() is None and time.monotonic() < deadline:
            time.sleep(0.0002)
        job.send_signal(signal.SIGUSR1)
    assert job.returncode == 75


def repeats(indices):
    return sum(len(set(line)) < len(line) for line in indices.tolist())


@pytest.mark.parametrize(("first", "second"), [({}, OLD), (OLD, {})])
@pytest.mark.parametrize("k", [5, 60])
def test_a_resumed_search_lists_no_row_twice_and_reports_its_true_recall(aitch, first, second, k):
    counts = histograms(3000, 50, depth=60)[0]
    search = ["knn", aitch.corpus(counts), "--metric", "fisher", "-k", k, "--search", "lsh", "--tables", 16]
    search += ["--checkpoint", "saved", "-o", "out.h5"]
    stop_once_saved(aitch, search, "saved/knn.aitch-checkpoint", first)
    assert "resuming knn" in aitch(*search, env=second).stderr

    found = aitch.read("out.h5", "indices")
    cosines = mapped(counts) @ mapped(counts).T
    np.fill_diagonal(cosines, -1)
    recall = np.mean(np.take_along_axis(cosines, found, 1) >= np.sort(cosines)[:, [-k]] - 1e-7)
    assert repeats(found) == 0
    assert aitch.summary("out.h5")["recall"]["measured"] == pytest.approx(recall, abs=0.02)


def test_a_metric_that_is_fitted_to_the_data_is_the_same_option_on_any_cpu(aitch):
    search = ["knn", aitch.corpus(histograms(300, 50)[0]), "--metric", "sqrt-tfidf", "--components", 8, "-o", "out.h5"]
    aitch(*search)
    basis = aitch.read("out.h5", "projection/basis")
    aitch(*search, env=OLD)
    assert not np.array_equal(basis, aitch.read("out.h5", "projection/basis"))
    assert "components" in aitch.refusal(*search[:-3], 9, "-o", "out.h5")


def test_an_atlas_that_changes_cpu_in_each_stage_is_valid(aitch):
    counts, labels = histograms(6000, 30, classes=8, depth=200)
    atlas = ["atlas", aitch.corpus(counts, labels=labels), "--search", "cells", "-o", "out"]
    for stage, env in [("learn.fit", OLD), ("atlas.1.knn", {}), ("atlas.layout", OLD)]:
        stop_once_saved(aitch, atlas, f"out/checkpoints/{stage}.aitch-checkpoint", env)
    aitch(*atlas)
    summary = json.loads((aitch.folder / "out/summary.json").read_text())
    assert repeats(aitch.read("out/graph.h5", "indices")) == 0
    assert summary["graph"]["recall"]["measured"] > 0.94 and summary["labels"]["ari"] > 0.9


@needs_mpi
def test_mixed_ranks_all_round_as_the_oldest_does(aitch):
    data = aitch.corpus(np.tile(histograms(700, 40)[0], (2, 1)))
    mixed = 'test "$OMPI_COMM_WORLD_RANK" = 1 && export AITCH_INSTRUCTION_SET=SSE4; exec "$@"'
    launch = [ROOT / "jobs/local-mpirun.sh", "3", "sh", "-c", mixed, "sh", BINARY, "atlas", data, "-o", "mixed"]
    subprocess.run(launch, cwd=aitch.folder, check=True, timeout=300, capture_output=True)
    aitch("atlas", data, "-o", "old", env=OLD)
    aitch("atlas", data, "-o", "new")
    assert results(aitch.folder / "mixed") == results(aitch.folder / "old")
    assert contents(aitch.folder / "old/graph.h5") != contents(aitch.folder / "new/graph.h5")


def test_an_unknown_instruction_set_is_refused(aitch):
    message = aitch.refusal("info", aitch.corpus(np.eye(3)), env={"AITCH_INSTRUCTION_SET": "quick"})
    assert "AITCH_INSTRUCTION_SET" in message and "AVX2" in message
