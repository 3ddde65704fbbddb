"""Programs of a user's own, built against the installed package."""

import os
import subprocess

import numpy as np
import pytest
from faults import contents
from support import BINARY, ROOT, histograms, mapped, needs_mpi

RELEASED = ROOT / "tests" / "released" / "0.1.0"
OLD_PROGRAM = """
#include <aitch/model.hpp>
#include <iostream>
int main(int, char** argv) {
  const aitch::Model model(argv[1]);
  std::vector<double> counts(model.bins() + model.bin_names().size(), 1);
  const std::vector<float> flat = model.map(counts);
  counts[0] = 100;
  std::cout << model.distance(flat, model.map(counts));
}
"""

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


@pytest.fixture(scope="module")
def examples(prefix, tmp_path_factory):
    build = tmp_path_factory.mktemp("examples")
    run("cmake", "-S", prefix / "share/doc/aitch/examples", "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", build)
    return build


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


@pytest.mark.parametrize("headers", ["released", "installed"])
def test_a_program_for_the_released_header_runs_with_this_library(aitch, prefix, headers):
    (aitch.folder / "old.cpp").write_text(OLD_PROGRAM)
    include = (RELEASED if headers == "released" else prefix) / "include"
    library = next(prefix.rglob("libaitch.so.1"))
    run("c++", "-std=c++20", f"-I{include}", "old.cpp", library, f"-Wl,-rpath,{library.parent}", cwd=aitch.folder)
    alpha, weights = aitch.read(RELEASED / "run/model.h5", "alpha", "lambda")
    flat, peaked = mapped([[1] * 20, [100] + [1] * 19], alpha, weights)
    printed = run(aitch.folder / "a.out", RELEASED / "run/model.h5")
    assert float(printed) == pytest.approx(np.arccos(flat @ peaked), abs=1e-5)
