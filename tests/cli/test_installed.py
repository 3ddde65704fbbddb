"""Programs of a user's own, built against the installed package."""

import os
import subprocess

import numpy as np
import pytest
from faults import contents
from support import BINARY, ROOT, histograms, needs_mpi
from test_atlas import bits

pytestmark = pytest.mark.skipif("AITCH_SANITIZE" in os.environ, reason="a sanitized library needs a sanitized caller")


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    run("cmake", "--install", BINARY.parent, "--prefix", prefix)
    return prefix


def built(source, prefix, build):
    run("cmake", "-S", source, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    return build


@pytest.fixture(scope="module")
def installed(prefix, tmp_path_factory):
    return built(prefix / "share/doc/aitch/examples", prefix, tmp_path_factory.mktemp("examples"))


@pytest.fixture(scope="module", params=["installed", "0.2.0"])
def examples(request, installed, prefix, tmp_path_factory):
    if request.param == "installed":
        return installed
    return built(ROOT / "tests" / "released" / request.param / "examples", prefix, tmp_path_factory.mktemp("released"))


def test_the_example_on_threads_gives_what_the_program_does(aitch, examples):
    corpus = aitch.corpus(histograms(700, 16)[0])
    printed = np.loadtxt(run(examples / "on_threads", corpus, "model.h5", cwd=aitch.folder).splitlines(), int)
    aitch("run", corpus, "-k", 5, "--clusters", 4, "-o", "out")
    assert np.array_equal(printed[:, 0], aitch.read("out/neighbors.h5", "indices")[:, 0])
    assert np.array_equal(printed[:, 1], aitch.read("out/clusters.h5", "assignments"))
    assert contents(aitch.folder / "model.h5").items() <= contents(aitch.folder / "out/model.h5").items()
    assert "alpha" in contents(aitch.folder / "model.h5")


@needs_mpi
def test_the_example_on_ranks_finds_each_class_on_any_number_of_them(examples):
    one, three = (run(ROOT / "jobs" / "local-mpirun.sh", ranks, examples / "on_ranks") for ranks in (1, 3))
    assert one == three and sorted(int(medoid) % 3 for medoid in one.split()) == [0, 1, 2]


@pytest.mark.parametrize("ranks", [1, pytest.param(3, marks=needs_mpi)])
def test_the_atlas_of_a_program_is_that_of_the_command(aitch, installed, ranks):
    counts = histograms(700, 16)[0]
    files = aitch.corpus(counts), aitch.corpus(counts[:50], name="new.h5")
    program = installed / ("atlas_on_threads" if ranks == 1 else "atlas_on_ranks")
    printed = run(ROOT / "jobs" / "local-mpirun.sh", ranks, program, *files, "made", cwd=aitch.folder)
    aitch("atlas", files[0], "-o", "out")
    assert bits(aitch, "made") == bits(aitch, "out") and (aitch.folder / "made/report.html").exists()
    assert aitch("atlas", files[0], "-o", "made").stdout.count("Keeping") == 6
    cluster, rows, queries = np.loadtxt(printed.splitlines(), int, usecols=(1, 3, 5)).T
    assignments = aitch.read("out/clusters.h5", "assignments")
    assert np.array_equal(np.bincount(cluster, rows), np.bincount(assignments))
    assert np.array_equal(np.bincount(cluster, queries), np.bincount(assignments[:50], minlength=cluster.max() + 1))
