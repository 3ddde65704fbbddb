"""How many threads run, what they give, and the memory that they share."""

import json
import os
import signal
import subprocess

import numpy as np
import pytest
import scipy.sparse as sp
from faults import results
from support import BINARY, command, histograms, needs_mpi

SYNTH = ("synth", "-o", "a.h5", "--rows", 10, "--bins", 5, "--force")
KNN = ("knn", "corpus.h5", "--metric", "fisher", "-o", "a.h5", "--force")


def performance(aitch, *arguments, env=None, cores=None):
    """Of the program started bare, where nothing in the environment but `env` limits its threads."""
    plain = {name: value for name, value in os.environ.items() if not name.startswith(("OMP_", "SLURM_"))}
    launch = [*(["taskset", "-c", cores] if cores is not None else []), BINARY, *arguments]
    subprocess.run(list(map(str, launch)), cwd=aitch.folder, env=plain | (env or {}), check=True, timeout=120)
    return aitch.summary("a.h5")["performance"]


@pytest.mark.parametrize("layout", [np.asarray, sp.csr_matrix])
def test_the_same_bits_on_any_threads_and_ranks(aitch, layout):
    counts, labels = histograms(1001, 24, depth=20)
    counts[[0, 500]] = 0
    run = ("run", aitch.corpus(layout(counts), labels=labels), "--search", "cells")
    aitch(*run, "-o", "one")
    for ranks, threads in ((1, 2), (1, 5), (2, None), (3, None)):
        folder = aitch.folder / f"{ranks}-{threads}"
        aitch(*run, "-o", folder, ranks=ranks, threads=threads)
        assert json.loads((folder / "summary.json").read_text())["performance"]["ranks"] == (threads or ranks)
        assert results(folder) == results(aitch.folder / "one")


def test_unasked_threads_follow_the_cores_and_the_memory(aitch):
    aitch.corpus(histograms(50, 10)[0])

    def threads(*more, **options):
        return performance(aitch, *KNN, *more, **options)["threads"]

    allowed = os.sched_getaffinity(0)
    quota = os.path.exists("/sys/fs/cgroup/cpu.max") and open("/sys/fs/cgroup/cpu.max").read().split()
    if quota and quota[0] != "max":
        assert threads("--memory", "1T") == min(len(allowed), -(-int(quota[0]) // int(quota[1])))
    else:
        assert threads("--memory", "1T") == len(allowed)
    assert threads(cores=min(allowed)) == 1
    assert threads(env={"SLURM_CPUS_PER_TASK": "1"}) == 1
    assert threads("--memory", "2G", env={"OMP_NUM_THREADS": "5"}) == 5
    assert threads("--memory", "800M", env={"OMP_NUM_THREADS": "5"}) == 3
    assert threads("--memory", "100M", env={"OMP_NUM_THREADS": "5"}) == 1
    assert threads("--memory", "800M", "--threads", 7, env={"OMP_NUM_THREADS": "5"}) == 7


def test_threads_that_the_memory_cannot_hold_are_refused(aitch):
    message = aitch.refusal(*SYNTH, "--memory", "127M", threads=4)
    assert "at least 128 MB" in message and "raise --memory, or lower --threads" in message
    assert "--threads" in aitch.refusal(*SYNTH, "--threads", 0)
    assert not list(aitch.folder.iterdir())
    aitch(*SYNTH, "--memory", "128M", threads=4)


def test_unasked_threads_are_halved_if_a_stage_would_not_fit(aitch):
    rows, bins = 2100, 400_000  # each thread would have its own axes, of 300 MB
    counts = sp.csr_matrix((np.ones(rows), np.arange(rows) * 100, np.arange(rows + 1)), (rows, bins))
    aitch.corpus(counts)
    knn = (*KNN, "--search", "exact", "--memory", "1G")
    assert "on 4 threads" in aitch.refusal(*knn, threads=4)
    assert performance(aitch, *knn, env={"OMP_NUM_THREADS": "4"})["threads"] == 2


@pytest.mark.skipif("AITCH_SANITIZE" in os.environ, reason="a sanitizer has memory of its own")
def test_the_least_budget_that_threads_accept_bounds_the_whole_process(aitch):
    aitch("synth", "-o", "corpus.h5", "--rows", 60_000, "--bins", 200)
    run = ("run", "corpus.h5", "--metric", "fisher", "--search", "cells", "-o", "out")
    message = aitch.refusal(*run, "--memory", "96M", threads=3)
    megabytes = int(message.split("needs about ")[1].split(" MB on 3 threads")[0])
    aitch(*run, "--memory", f"{megabytes}M", threads=3)
    peak = json.loads((aitch.folder / "out/summary.json").read_text())["performance"]["peak_memory_bytes"]
    assert 60_000 * 200 * 4 < peak <= megabytes << 20


def test_a_fault_in_one_threads_rows_gives_one_message(aitch):
    counts = histograms(100, 10)[0]
    counts[97, 3] = -1
    assert "97" in aitch.refusal("run", aitch.corpus(counts), "-o", "out", threads=5, timeout=60)


@pytest.mark.parametrize("stop", [signal.SIGUSR1, signal.SIGUSR2])
def test_a_signal_stops_threads_and_ranks_continue(aitch, stop):
    aitch("synth", "-o", "corpus.h5", "--rows", 1000, "--bins", 30)
    aitch("run", "corpus.h5", "-o", "calm")
    launch = command("run", "corpus.h5", "-o", "out", "--checkpoint-every", 0, threads=3)
    with subprocess.Popen(launch, cwd=aitch.folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        assert "on 3 threads" in job.stdout.readline()
        job.send_signal(stop)
        assert f"stopped on {stop.name}," in job.stderr.read()
        assert job.wait(120) == 75
    assert "resuming" in aitch("run", "corpus.h5", "-o", "out", ranks=2).stderr
    assert results(aitch.folder / "out") == results(aitch.folder / "calm")


@needs_mpi
def test_ranks_pass_threads_over_with_a_warning(aitch):
    aitch.corpus(histograms(50, 10)[0])
    assert aitch(*KNN, ranks=2, threads=3).stderr.count("warning: --threads is ignored") == 1
    found = aitch.summary("a.h5")["performance"]
    assert (found["ranks"], found["threads"]) == (2, 1)
