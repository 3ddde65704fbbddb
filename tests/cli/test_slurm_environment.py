"""What aitch reads from SLURM's variables; no SLURM is needed."""

import os
import pty
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import BINARY, histograms, needs_mpi

SYNTH = ("synth", "-o", "a.h5", "--rows", 10, "--bins", 5)


def test_a_step_of_several_tasks_that_mpi_does_not_see_writes_nothing(aitch):
    message = aitch.refusal(*SYNTH, env={"SLURM_STEP_NUM_TASKS": "4"})
    assert "4 tasks" in message and "--mpi=pmix" in message and not list(aitch.folder.iterdir())


@pytest.mark.parametrize("env", [{"SLURM_NTASKS": "4"}, {"SLURM_STEP_NUM_TASKS": "1"}])
def test_a_serial_command_in_a_script_or_as_the_only_task_runs(aitch, env):
    assert "Wrote a.h5" in aitch(*SYNTH, env=env).stdout


@pytest.mark.parametrize(
    ("terminal", "line", "code"),
    [(True, "{} < /dev/null; exit $?", 0), (False, "{}; exit $?", 2), (True, "exec {}", 2)],
    ids=["typed in the shell", "in a script under a later srun", "as the task itself"],
)
def test_only_the_shell_of_a_step_of_several_tasks_runs_alone(aitch, terminal, line, code):
    script = "export SLURM_TASK_PID=$$; " + line.format(shlex.join(map(str, [BINARY, *SYNTH])))
    env = os.environ | {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "1"}
    ends = pty.openpty() if terminal else os.pipe()[::-1]
    done = subprocess.run(["bash", "-c", script], stdin=ends[1], cwd=aitch.folder, env=env, timeout=60)
    for end in ends:
        os.close(end)
    assert done.returncode == code and (aitch.folder / "a.h5").exists() == (code == 0)


@pytest.mark.parametrize(
    "env", [{"PMI_RANK": "0", "PMI_SIZE": "4", "MPI_LOCALNRANKS": "4"}, {"MV2_COMM_WORLD_SIZE": "4"}]
)
def test_the_tasks_of_another_mpis_launcher_write_nothing(aitch, env):
    message = aitch.refusal(*SYNTH, env=env)
    assert "4 tasks" in message and "the MPI that aitch was built with" in message and not list(aitch.folder.iterdir())


def test_serial_commands_that_share_a_node_start_and_end_freely():
    def exit_code(_):
        return subprocess.run([BINARY, "--version"], env=os.environ | {"OMPI_MCA_pml": "ob1"}, timeout=60).returncode

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(exit_code, range(120))) == {0}


@needs_mpi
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
