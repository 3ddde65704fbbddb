#!/usr/bin/python3
"""Kills a job at random moments, one rank or all, and resumes it on another number of ranks each time.

After every kill, each result that has its final name must equal an undisturbed run's, and each checkpoint must open.
"""

import argparse
import contextlib
import hashlib
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("AITCH_BINARY", ROOT / "build" / "aitch")).resolve()


class Job(NamedTuple):
    command: tuple[str, ...]
    results: tuple[str, ...]
    milestones: tuple[str, ...]  # files that show how far it has come


RUN = Job(
    ("run",),
    ("model.h5", "neighbors.h5", "clusters.h5"),
    tuple(f"{stage}.aitch-checkpoint" for stage in ("learn.fit", "learn.select", "knn", "cluster")),
)
ATLAS_FILES = ("model.h5", "index.h5", "graph.h5", "map.h5", "clusters.h5", "markers.h5")
ATLAS = Job(("atlas", "--batch-key", "batch"), ATLAS_FILES, ("learn.fit.aitch-checkpoint", *ATLAS_FILES))
HANG_SECONDS = 30
SYNTH_OPTIONS = {
    "dense": ["--rows", "40000", "--bins", "40"],
    "sparse": ["--rows", "8000", "--bins", "500", "--depth", "60"],
}


def digest(path: Path) -> str:
    total = hashlib.sha256()

    def add(name: str, item: object) -> None:
        if isinstance(item, h5py.Dataset):
            total.update(name.encode() + item[()].tobytes())

    with h5py.File(path) as file:
        file.visititems(add)
    return total.hexdigest()


def start(kind: Job, corpus: Path, folder: Path, ranks: int) -> "subprocess.Popen[str]":
    launch = [
        ROOT / "jobs" / "local-mpirun.sh",
        ranks,
        BINARY,
        *kind.command,
        corpus,
        "-o",
        folder,
        "--checkpoint-every",
        0.05,
    ]
    return subprocess.Popen(list(map(str, launch)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)


def rank_ids(job: "subprocess.Popen[str]", ranks: int) -> list[int]:
    """The job's own processes: itself on one rank, and else those that its mpirun started."""
    if ranks == 1:
        return [job.pid]
    return [int(word) for word in Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()]


def wait_for_file(job: "subprocess.Popen[str]", folder: Path, ending: str) -> None:
    while job.poll() is None and not any(name.endswith(ending) for _, _, names in os.walk(folder) for name in names):
        time.sleep(0.0005)


def wait_for_moment(kind: Job, job: "subprocess.Popen[str]", folder: Path, seconds: float, dice: random.Random) -> None:
    """By the clock alone, most kills would fall in the first stage; so most wait for a stage drawn at random."""
    if dice.random() < 0.8:
        wait_for_file(job, folder, dice.choice(kind.milestones))
    time.sleep(dice.uniform(0, seconds / 4))
    if dice.random() < 0.3:
        wait_for_file(job, folder, ".aitch-partial")


def check_files(folder: Path, expected: dict[str, str]) -> None:
    for name in expected:
        if (folder / name).exists() and digest(folder / name) != expected[name]:
            raise SystemExit(f"{name} has other bits than the undisturbed run")
    for checkpoint in folder.rglob("*.aitch-checkpoint"):
        digest(checkpoint)


def await_end(job: "subprocess.Popen[str]", ranks: int, seconds: float, tally: Counter[str]) -> str:
    try:
        log = job.communicate(timeout=seconds)[1]
    except subprocess.TimeoutExpired:
        for process in {job.pid, *rank_ids(job, ranks)}:
            os.kill(process, signal.SIGKILL)
        raise SystemExit(f"a hang on {ranks} ranks") from None
    if "damaged" in log or "aitch: error" in log:
        raise SystemExit(log)
    tally.update(f"resumed {line.split()[-4]}" for line in log.splitlines() if line.endswith("from its checkpoint"))
    return log


def torment(kind: Job, corpus: Path, kills: int, dice: random.Random, tally: Counter[str]) -> None:
    """Finishes the job over and over, until it has been killed `kills` times."""
    folder = corpus.with_suffix("")
    began = time.monotonic()
    log = start(kind, corpus, folder, 1).communicate()[1]
    seconds = time.monotonic() - began
    if not (folder / "summary.json").exists():
        raise SystemExit(log)
    expected = {name: digest(folder / name) for name in kind.results}
    shutil.rmtree(folder)

    ranks = 1
    while kills > 0 or folder.exists():
        ranks = dice.choice([count for count in (1, 2, 3, 4, 5) if count != ranks])
        job = start(kind, corpus, folder, ranks)
        victims = []
        if kills > 0:
            wait_for_moment(kind, job, folder, seconds, dice)
            victims = rank_ids(job, ranks) if job.poll() is None else []
            if victims and dice.random() < 0.5:
                victims = [dice.choice(victims)]
        for victim in victims:
            with contextlib.suppress(ProcessLookupError):
                os.kill(victim, signal.SIGKILL)
        log = await_end(job, ranks, HANG_SECONDS + (0 if victims else 20 * seconds), tally)
        check_files(folder, expected)
        if job.returncode == 0:
            if not all((folder / name).exists() for name in expected) or any(folder.rglob("*.aitch-*")):
                raise SystemExit(f"a finished run left {sorted(path.name for path in folder.rglob('*'))}")
            tally["runs finished with the same bits"] += 1
            shutil.rmtree(folder)
        elif victims:
            kills -= 1
            tally["kills of one rank among several" if len(victims) < ranks else "kills of all ranks"] += 1
            tally["kills that left a half-written temporary file"] += any(folder.rglob("*.aitch-partial"))
            folder.mkdir(exist_ok=True)
        else:
            raise SystemExit(f"exit {job.returncode} with no kill:\n{log}")


def add_batches(corpus: Path) -> None:
    """Every other row gets some of its bins tripled."""
    with h5py.File(corpus, "a") as file:
        if isinstance(table := file["X"], h5py.Group):
            rows = np.repeat(np.arange(len(table["indptr"]) - 1), np.diff(table["indptr"]))
            values, bins = table["data"], table["indices"][()]
        else:
            values, (rows, bins) = table, np.indices(table.shape)
        values[...] = values[()] * np.where((rows % 2 == 1) & (bins % 3 == 0), 3, 1)
        del values.attrs["checksums"]
        file["batch"] = np.arange(len(file["labels"])) % 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50, help="half on a dense corpus, half on a sparse one")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--atlas", action="store_true", help="an atlas with batches, in place of aitch run")
    arguments = parser.parse_args()
    dice = random.Random(arguments.seed)
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for place, (name, options) in enumerate(SYNTH_OPTIONS.items()):
            corpus = Path(scratch) / f"{name}.h5"
            subprocess.run([str(BINARY), "synth", "-o", str(corpus), *options], check=True)
            add_batches(corpus)
            torment(ATLAS if arguments.atlas else RUN, corpus, (arguments.kills + place) // 2, dice, tally)
    for event, count in sorted(tally.items()):
        print(f"{count:4} {event}")
    print("No hang, no damaged file, no changed bit.")


if __name__ == "__main__":
    main()
