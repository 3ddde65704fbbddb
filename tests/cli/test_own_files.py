"""No command destroys a user's file, or the work of another job."""

import fcntl
import os
import subprocess

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from corpora import save
from support import command, histograms

FISHER = ["--metric", "fisher"]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def files(aitch):
    counts, labels = histograms(60, 8)
    aitch.corpus(counts)
    aitch.corpus(counts[:5], "queries.h5")
    np.savetxt(aitch.folder / "labels.txt", labels)
    save(aitch, "options.toml", "seed = 3\n")
    with h5py.File(aitch.folder / "model.h5", "w") as file:
        file["alpha"], file["lambda"] = np.ones(8), np.ones(8) / 8
    (aitch.folder / "cells").mkdir()
    scipy.io.mmwrite(aitch.folder / "cells/matrix.mtx", sp.coo_matrix(counts.T))
    save(aitch, "cells/barcodes.tsv", "".join(f"c{row}\n" for row in range(60)))
    os.symlink("corpus.h5", aitch.folder / "soft.h5")
    os.link(aitch.folder / "corpus.h5", aitch.folder / "hard.h5")
    aitch.corpus(counts, "cells/clusters.h5")


OVERWRITES = [
    "convert corpus.h5 -o corpus.h5",
    "convert queries.h5 corpus.h5 -o cells/../corpus.h5",
    "learn corpus.h5 -o soft.h5",
    "kernel soft.h5 --metric fisher -o hard.h5",
    "index corpus.h5 --metric fisher -o corpus.h5",
    "transform corpus.h5 -m model.h5 -o model.h5",
    "knn corpus.h5 --metric fisher --queries queries.h5 -o queries.h5",
    "cluster corpus.h5 --metric fisher --clusters 2 --labels-file labels.txt -o labels.txt",
    "classify corpus.h5 --metric fisher --labels-file labels.txt --holdout 0.2 --save corpus.h5 -o new.h5",
    "convert corpus.h5 --config options.toml -o options.toml",
    "convert cells -o cells/matrix.mtx",
    "convert cells/matrix.mtx -o cells/barcodes.tsv",
    "run cells/clusters.h5 --metric fisher -o cells",
    "atlas cells/clusters.h5 --metric fisher -o cells",
]


@pytest.mark.parametrize("line", OVERWRITES)
def test_an_input_is_never_replaced(aitch, files, line):
    before = snapshot(aitch.folder)
    assert "is an input" in aitch.refusal(*line.split(), "--force")
    assert snapshot(aitch.folder) == before


def test_the_parts_of_a_folder_of_results_are_inputs_and_other_files_in_it_are_not(aitch, files):
    aitch("atlas", "corpus.h5", *FISHER, "-o", "atlas")
    query = ["query", "atlas", "queries.h5", "--force", "-o"]
    assert "is an input" in aitch.refusal(*query, "atlas/index.h5", ranks=2)
    assert "is an input" in aitch.refusal("export", "atlas/graph.h5", "--force", "-o", "atlas/graph.h5")
    for _ in range(2):
        aitch(*query, "atlas/answers.h5")
        aitch("convert", "cells", "-o", "cells/all.h5", "--force")


def test_a_page_that_is_not_ours_needs_force(aitch, files):
    page = aitch.folder / save(aitch, "cells/report.html", "<p>Field notes")
    run = ["run", "corpus.h5", *FISHER, "-o", "cells/.", "--clusters", 2]
    (aitch.folder / "cells/clusters.h5").unlink()
    assert "report.html exists" in aitch.refusal(*run) and page.read_text() == "<p>Field notes"
    aitch(*run, "--force")
    aitch(*run)
    page.write_text("<p>More notes")
    assert "report.html exists" in aitch.refusal("report", "cells")


def test_a_job_waits_for_another_with_the_same_output(aitch, files):
    with open(aitch.folder / "out.h5.aitch-lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        launch = command("convert", "corpus.h5", "-o", "out.h5")
        job = subprocess.Popen(launch, cwd=aitch.folder, stderr=subprocess.PIPE, text=True)
        assert "another job is writing" in job.stderr.readline()
        assert not (aitch.folder / "out.h5").exists()
    assert job.wait(120) == 0 and aitch.read("out.h5", "X").shape == (60, 8)


def test_the_same_command_thrice_at_once_succeeds_thrice(aitch, files):
    jobs = [subprocess.Popen(command("run", "corpus.h5", "-o", "out"), cwd=aitch.folder) for _ in range(3)]
    assert [job.wait(300) for job in jobs] == [0, 0, 0]
    assert not list(aitch.folder.rglob("*.aitch-*"))


def test_a_file_that_is_open_for_writing_is_named(aitch, files):
    with open(aitch.folder / "corpus.h5") as held:
        fcntl.flock(held, fcntl.LOCK_EX)  # as HDF5 does for a writer
        message = aitch.refusal("info", "corpus.h5", env={"HDF5_USE_FILE_LOCKING": "TRUE"})
    assert "open for writing" in message


def test_a_file_system_without_locks_is_read_and_written(aitch, files):
    save(aitch, "no_locks.c", "#include <errno.h>\nint flock(int file, int kind) { errno = ENOLCK; return -1; }\n")
    subprocess.run(["cc", "-shared", "-fPIC", "no_locks.c", "-o", "no_locks.so"], cwd=aitch.folder, check=True)
    without = {"LD_PRELOAD": str(aitch.folder / "no_locks.so"), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    aitch("convert", "corpus.h5", "-o", "out.h5", env=without)
    assert np.array_equal(aitch.read("out.h5", "X"), aitch.read("corpus.h5", "X"))
    assert not list(aitch.folder.glob("*.aitch-*"))
