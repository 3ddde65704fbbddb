"""The shipped batch scripts, on a real SLURM of two nodes."""

import json
import os
import pty
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from faults import results
from support import BINARY, ROOT, needs_mpi

pytestmark = needs_mpi

SCRIPTS = ROOT / "jobs" / "slurm"
# Both nodes are this host, where OpenMPI's shared memory would mix them up.
ONE_HOST = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


class Slurm:
    def __init__(self, holder, folder):
        self.enter = ["nsenter", f"--net=/proc/{holder}/ns/net"]
        outside = {name: value for name, value in os.environ.items() if not name.startswith(("SLURM_", "SBATCH_"))}
        self.env = outside | ONE_HOST | {"SLURM_CONF": f"{folder}/slurm.conf", "AITCH_BINARY": str(BINARY)}

    def __call__(self, *command, cwd=None, code=0):
        command = [*self.enter, *map(str, command)]
        done = subprocess.run(command, cwd=cwd, env=self.env, capture_output=True, text=True, timeout=120)
        assert done.returncode == code, done.stderr
        return done.stdout + done.stderr

    def shell(self, tasks, line, folder):
        """Runs a line in the shell of `srun --pty`, and returns the line's exit code and output."""
        script = f"if [ -t 0 ]; then {line} >shell.log 2>&1; echo $? >shell.code; fi"
        launch = [*self.enter, "srun", f"--ntasks={tasks}", "--pty", "bash", "-c", script]
        (folder / "shell.code").unlink(missing_ok=True)
        ends = pty.openpty()
        try:
            subprocess.run(launch, cwd=folder, env=self.env, stdin=ends[1], stdout=ends[1], check=True, timeout=120)
        finally:
            for end in ends:
                os.close(end)
        return int((folder / "shell.code").read_text()), (folder / "shell.log").read_text()

    def submit(self, folder, *arguments):
        return self("sbatch", "--parsable", *arguments, cwd=folder).strip()

    def finish(self, job, folder):
        """Waits for the job to leave the queue, having succeeded, and returns its logs."""
        wait_for(lambda: time.sleep(0.2) or not self("squeue", "--noheader"))
        logs = "".join(log.read_text() for log in folder.glob("*.log"))
        assert set(self("squeue", "--noheader", "--states=all", f"--jobs={job}", "--format=%T").split()) == {
            "COMPLETED"
        }, logs
        return logs


@pytest.fixture(scope="module")
def slurm():
    path = os.environ["PATH"] + ":/usr/sbin"
    if not all(shutil.which(tool, path=path) for tool in ("slurmctld", "slurmd", "sbatch", "munged", "ip", "nsenter")):
        pytest.skip("SLURM is not installed; see jobs/packages/slurm.txt")
    if subprocess.run(["unshare", "--net", "--pid", "--fork", "--mount-proc", "true"], capture_output=True).returncode:
        pytest.skip("SLURM cannot start here: it needs root, and namespaces of its own")
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)  # munged insists
        script = Path(__file__).with_name("local-slurm.sh")
        with subprocess.Popen([script, folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
            assert holder.stdout.readline() == "ready\n"
            yield Slurm(holder.pid, folder)


@pytest.mark.parametrize("command", ["atlas", "run"])
def test_a_job_is_signalled_requeues_itself_and_ends_with_the_same_bits(slurm, aitch, command):
    aitch("synth", "-o", "corpus.h5", "--rows", 10000, "--bins", 60)
    aitch(command, "corpus.h5", "-o", "calm")
    job = slurm.submit(
        aitch.folder, "--nodes=2", "--ntasks=3", SCRIPTS / f"{command}.sbatch", "corpus.h5", "-o", "signalled"
    )
    wait_for((aitch.folder / "signalled").exists, seconds=60)
    slurm("scancel", "--signal=USR1", job)
    log = slurm.finish(job, aitch.folder)
    assert log.count("stopped on SIGUSR1") == 1 and f"Requeueing job {job}" in log
    assert "Restarts=1" in slurm("scontrol", "show", "job", job)
    assert results(aitch.folder / "signalled") == results(aitch.folder / "calm")


def test_a_study_goes_from_its_sheet_to_a_finding_through_a_requeue(slurm, aitch):
    for sample in range(4):
        aitch("synth", "-o", f"{sample}.h5", "--rows", 2500 + sample, "--bins", 60)
    (aitch.folder / "sheet.csv").write_text("path,arm\n0.h5,a\n1.h5,a\n2.h5,b\n3.h5,b\n")
    script = [SCRIPTS / "study.sbatch", "sheet.csv", "out", "--batch-key", "source", "--", "--by", "arm"]
    job = slurm.submit(aitch.folder, "--nodes=2", "--ntasks=2", *script)
    wait_for((aitch.folder / "out/atlas").exists, seconds=60)
    slurm("scancel", "--signal=USR1", job)
    assert f"Requeueing job {job}" in slurm.finish(job, aitch.folder)
    assert (aitch.folder / "out/contrast/shares.csv").read_text().startswith("group,share_a,share_b")


def test_a_job_that_was_submitted_in_the_shell_of_a_step_runs(slurm, aitch):
    synth = shlex.join(map(str, [BINARY, "synth", "-o", "corpus.h5", "--rows", 10, "--bins", 5]))
    code, job = slurm.shell(4, shlex.join(["sbatch", "--parsable", "--ntasks=2", "--wrap", synth]), aitch.folder)
    slurm.finish(job.strip(), aitch.folder)
    assert code == 0 and (aitch.folder / "corpus.h5").exists()


def test_ranks_get_the_sites_modules_and_the_jobs_cpus_whatever_sbatch_exports(slurm, aitch):
    scripts = shutil.copytree(SCRIPTS, aitch.folder / "scripts")
    rank = aitch.folder / "rank.sh"
    rank.write_text('#!/bin/sh\necho "$MODULE on $SLURM_CPUS_ON_NODE CPUs"\n')
    rank.chmod(0o755)
    with (scripts / "site.sh").open("a") as site:
        site.write(f"export MODULE=loaded AITCH_BINARY={rank}\n")
    job = slurm.submit(aitch.folder, "--export=PATH", "--ntasks=1", "--cpus-per-task=2", scripts / "atlas.sbatch")
    assert "loaded on 2 CPUs" in slurm.finish(job, aitch.folder)


@pytest.mark.parametrize(("first", "file"), [([], "neighbors.h5"), (["atlas"], "graph.h5")])
def test_an_array_takes_its_settings_from_a_file(slurm, aitch, first, file):
    aitch("synth", "-o", "my corpus.h5", "--rows", 300, "--bins", 20)
    (aitch.folder / "settings.txt").write_bytes(b"-k 3 --metric 'fisher'\r\n-k 4 --metric cosine")
    script = SCRIPTS / "array.sbatch"
    job = slurm.submit(aitch.folder, "--array=1-2", "--ntasks=2", script, *first, "out", "settings.txt", "my corpus.h5")
    slurm.finish(job, aitch.folder)
    assert [aitch.read(f"out/{task}/{file}", "indices").shape[1] for task in (1, 2)] == [3, 4]


@pytest.mark.parametrize(("first", "kind"), [([], "run"), (["atlas"], "atlas")])
def test_a_weak_scaling_study_grows_the_corpus_with_the_ranks(slurm, aitch, first, kind):
    script = SCRIPTS / "scaling.sbatch"
    timings = []
    for counts in ("1", "1,2"):
        job = slurm.submit(
            aitch.folder, "--nodes=2", "--ntasks=2", script, *first, "study", "weak", 200, counts, "--metric", "fisher"
        )
        slurm.finish(job, aitch.folder)
        timings.append((aitch.folder / "study/1/summary.json").read_text())
    assert timings[0] == timings[1]
    for ranks in (1, 2):
        summary = json.loads((aitch.folder / f"study/{ranks}/summary.json").read_text())
        assert (summary["performance"]["ranks"], summary["data"]["rows"]) == (ranks, 200 * ranks)
        assert summary["kind"] == kind
        assert (sum(phase["collective_calls"] for phase in summary["performance"]["profile"]) > 0) == (ranks > 1)


def test_tasks_that_mpi_cannot_join_stop_but_a_serial_command_runs(slurm, aitch):
    synth = [BINARY, "synth", "-o", "corpus.h5", "--rows", 10, "--bins", 5]
    assert "--mpi=pmix" in slurm("srun", "--mpi=none", "--ntasks=4", *synth, cwd=aitch.folder, code=2)
    assert not list(aitch.folder.iterdir())
    job = slurm.submit(aitch.folder, "--ntasks=4", "--output=serial.log", "--wrap", " ".join(map(str, synth)))
    assert "Wrote corpus.h5" in slurm.finish(job, aitch.folder)


def test_a_command_runs_as_the_only_task_and_in_the_shell_of_a_step(slurm, aitch):
    def synth(name):
        return shlex.join(map(str, [BINARY, "synth", "-o", name, "--rows", 10, "--bins", 5]))

    for plugin in ("none", "pmix"):
        printed = slurm("srun", f"--mpi={plugin}", "--ntasks=1", *shlex.split(synth(plugin)), cwd=aitch.folder)
        assert f"Wrote {plugin}" in printed
    for tasks in (1, 4):
        code, log = slurm.shell(tasks, synth(f"{tasks}.h5"), aitch.folder)
        assert code == 0 and f"Wrote {tasks}.h5" in log, log


def test_tasks_that_are_started_from_such_a_shell_are_joined_or_refused(slurm, aitch):
    synth = shlex.join(map(str, [BINARY, "synth", "-o", "corpus.h5", "--rows", 10, "--bins", 5]))
    for task in (synth, "bash -c " + shlex.quote(f"{synth}; exit $?")):
        code, log = slurm.shell(4, f"srun --overlap --ntasks=4 {task}", aitch.folder)
        assert code == 2 and "--mpi=pmix" in log and not list(aitch.folder.glob("corpus*")), log
    code, log = slurm.shell(4, f"srun --overlap --mpi=pmix --ntasks=4 {synth}", aitch.folder)
    assert code == 0 and log.count("Wrote corpus.h5") == 1, log


def test_two_nodes_share_a_temporary_corpus_and_remove_it(slurm, aitch):
    (aitch.folder / "table.csv").write_text("id,a,b\nx,1,2\ny,3,4\nz,5,6\n")
    launch = ["srun", "--mpi=pmix", "--nodes=2", "--ntasks=3", BINARY]
    slurm(*launch, "convert", "table.csv", "-o", "corpus.h5", cwd=aitch.folder)
    assert aitch.read("corpus.h5", "X").tolist() == [[1, 2], [3, 4], [5, 6]]
    assert sorted(path.name for path in aitch.folder.iterdir()) == ["corpus.h5", "table.csv"]
