import signal
import subprocess
import time

from support import command, histograms
from test_atlas import bits

STAGES = ("learn.fit", "atlas.1.knn", "atlas.spectrum.64", "atlas.layout", "atlas.clusters")


def kill_once_saved(aitch, options, stage, threads):
    """Returns whether the job was still in that stage."""
    checkpoint = aitch.folder / "out" / "checkpoints" / f"{stage}.aitch-checkpoint"
    launch = command(*options, "--checkpoint-every", 0, "-o", "out", threads=threads)
    deadline = time.monotonic() + 120
    with subprocess.Popen(launch, cwd=aitch.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as job:
        while not checkpoint.exists() and job.poll() is None and time.monotonic() < deadline:
            time.sleep(0.0002)
        job.send_signal(signal.SIGKILL)
        assert b"damaged" not in job.stderr.read()
    return checkpoint.exists()


def test_a_kill_in_each_stage_changes_no_bit(aitch):
    options = ["atlas", aitch.corpus(histograms(6000, 30, classes=8, depth=40)[0]), "--search", "cells"]
    aitch(*options, "-o", "calm")
    caught = [kill_once_saved(aitch, options, stage, 1 + place % 3) for place, stage in enumerate(STAGES)]
    assert sum(caught) >= len(STAGES) - 1  # on a busy machine, a short stage may slip by
    aitch(*options, "-o", "out", ranks=2)
    assert bits(aitch, "out") == bits(aitch, "calm")
    assert not (aitch.folder / "out" / "checkpoints").exists()
