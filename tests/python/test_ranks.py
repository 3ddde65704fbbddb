"""The package on the ranks of mpi4py."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from faults import results
from support import BINARY, ROOT, needs_mpi

pytestmark = needs_mpi


def on_three_ranks(*arguments):
    command = [ROOT / "jobs" / "local-mpirun.sh", "3", sys.executable, "-m", "mpi4py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("part", ["atlases", "others", "faults"])
def test_each_rank_gets_the_bits_of_its_own_rows_or_the_fault_of_any(program, counts, part):
    np.save("counts.npy", counts)
    program.corpus(counts)
    on_three_ranks(Path(__file__).with_name("on_ranks.py"), part)
    if part == "atlases":
        program("atlas", "corpus.h5", "-o", "out")
        assert results(Path("of-files")) == results(Path("out"))
        assert np.array_equal(program.read("saved-None/map.h5", "X"), program.read("out/map.h5", "X"))


def test_the_program_runs_alone_as_the_child_of_an_mpi_process(program):
    code = f"import subprocess; from mpi4py import MPI; subprocess.run(f'{BINARY} synth --rows 9 --bins 4 "
    on_three_ranks("-c", code + "-o {MPI.COMM_WORLD.rank}.h5; exit $?', shell=True, check=True)")
    assert [program.read(f"{rank}.h5", "X").shape for rank in range(3)] == [(9, 4)] * 3
