"""What aitch reads from SLURM's variables; no SLURM is needed."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BINARY, histograms

SYNTH = ("synth", "-o", "a.h5", "--rows", 10, "--bins", 5)


def test_a_step_of_several_tasks_that_mpi_does_not_see_writes_nothing(aitch):
    message = aitch.refusal(*SYNTH, env={"SLURM_STEP_NUM_TASKS": "4"})
    assert "4 tasks" in message and "--mpi=pmix" in message and not list(aitch.folder.iterdir())


@pytest.mark.parametrize(
    "env", [{"SLURM_NTASKS": "4"}, {"SLURM_STEP_NUM_TASKS": "1"}, {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1"}]
)
def test_a_serial_command_in_a_script_or_a_shell_runs(aitch, env):
    assert "Wrote a.h5" in aitch(*SYNTH, env=env).stdout


def test_serial_commands_that_share_a_node_start_and_end_freely():
    def exit_code(_):
        return subprocess.run([BINARY, "--version"], env=os.environ | {"OMPI_MCA_pml": "ob1"}, timeout=60).returncode

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(exit_code, range(120))) == {0}


@pytest.mark.parametrize(
    ("env", "budget"),
    [
        ({"SLURM_MEM_PER_NODE": "600"}, "300 MB"),
        ({"SLURM_MEM_PER_CPU": "100"}, "100 MB"),
        ({"SLURM_MEM_PER_CPU": "100", "SLURM_CPUS_PER_TASK": "4"}, "400 MB"),
    ],
)
def test_the_budget_is_a_ranks_share_of_the_allocation(aitch, env, budget):
    assert f"{budget} a rank" in aitch("info", aitch.corpus(histograms(50, 10)[0]), env=env, ranks=2).stdout
