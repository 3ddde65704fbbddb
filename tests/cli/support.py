"""What the command tests share: running aitch, and writing and reading its files."""

import json
import os
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse as sp

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("AITCH_BINARY", ROOT / "build" / "aitch")).resolve()
WITH_MPI = os.environ.get("AITCH_MPI") != "OFF"
SLOWDOWN = int(os.environ.get("AITCH_SLOWDOWN", 1))  # of a sanitized build, by which timeouts grow
needs_mpi = pytest.mark.skipif(not WITH_MPI, reason="this build has no MPI")


def command(*arguments, ranks=1, threads=None):
    """One rank is one thread, unless `threads` says otherwise. In a build without MPI, threads stand in for ranks."""
    if not WITH_MPI and ranks > 1:
        ranks, threads = 1, ranks
        if "--memory" in arguments:  # a rank has the budget to itself, and threads share it
            place = arguments.index("--memory") + 1
            size = arguments[place]
            megabytes = max(32, int(size[:-1]) * {"K": 0, "M": 1, "G": 1024}[size[-1]])
            arguments = (*arguments[:place], f"{threads * megabytes}M", *arguments[place + 1 :])
    if threads:
        arguments += ("--threads", threads)
    return [str(part) for part in (ROOT / "jobs" / "local-mpirun.sh", ranks, BINARY, *arguments)]


class Aitch:
    def __init__(self, folder):
        self.folder = folder

    def __call__(self, *arguments, ranks=1, threads=None, code=0, timeout=120, env=None):
        done = subprocess.run(
            command(*arguments, ranks=ranks, threads=threads),
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout * SLOWDOWN,
        )
        assert done.returncode == code, done.stderr
        assert "--help" in arguments or not re.search(r"`\w+`", done.stdout + done.stderr), "a setting is not spelt"
        return done

    def refusal(self, *arguments, **options):
        """The one message with which the command exits 2."""
        stderr = self(*arguments, code=2, **options).stderr
        assert stderr.count("aitch: error:") == 1, stderr
        return stderr[stderr.index("aitch: error:") :]

    def corpus(self, counts, name="corpus.h5", **datasets):
        """Writes dense or CSR counts, and other datasets such as labels, and returns the file's name."""
        with h5py.File(self.folder / name, "w") as file:
            if sp.issparse(counts):
                group = file.create_group("X")
                group.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": counts.shape})
                group["data"], group["indices"], group["indptr"] = counts.data, counts.indices, counts.indptr
            else:
                file["X"] = counts
            for key, values in datasets.items():
                file[key] = values
        return name

    def read(self, name, *datasets):
        with h5py.File(self.folder / name) as file:
            arrays = [file[dataset][()] for dataset in datasets]
        return arrays[0] if len(arrays) == 1 else arrays

    def summary(self, name):
        with h5py.File(self.folder / name) as file:
            return json.loads(file.attrs["summary"])


def histograms(rows, bins, classes=4, depth=300, seed=0):
    """Counts in loose classes, with no empty row, and their labels."""
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=rows).astype("i4")
    weights = np.exp(random.normal(size=(classes, bins))[labels] + 0.5 * random.normal(size=(rows, bins)))
    counts = random.poisson(depth * weights / weights.sum(1, keepdims=True))
    counts[np.arange(rows), random.integers(bins, size=rows)] += 1
    return counts, labels


def mapped(counts, alpha=1.0, weights=1.0):
    """F(x), dense and in float64."""
    counts = counts.toarray() if sp.issparse(counts) else np.asarray(counts, "f8")
    mass = weights * (counts / counts.sum(1, keepdims=True)) ** alpha
    return np.sqrt(mass / mass.sum(1, keepdims=True))


def real_data(name):
    """A file in the AITCH_DATA folder; skips the test if that is unset."""
    if "AITCH_DATA" not in os.environ:
        pytest.skip("AITCH_DATA is not set")
    return Path(os.environ["AITCH_DATA"]).resolve() / name
