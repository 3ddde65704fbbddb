"""What the benchmarks share: running aitch, finding data, and keeping records."""

import gzip
import json
import os
import platform
import resource
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import scipy.sparse as sp

ROOT = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("AITCH_BINARY", ROOT / "build" / "aitch")).resolve()
OUT = ROOT / "perf" / "out"
ATLAS = OUT / "atlas"
FASHION = Path("/usr/share/datasets/fashion-mnist")

Matrix = Any  # a NumPy array, or a SciPy CSR matrix


@dataclass
class Run:
    seconds: float
    summary: dict[str, Any]

    @property
    def peak_megabytes(self) -> float:
        return self.summary["performance"]["peak_memory_bytes"] / 1e6


def cpu_clock() -> float:
    """The CPU seconds of this process and its finished children."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def aitch(*arguments: object, output: Path, ranks: int = 1) -> Run:
    """Times the whole command, start-up included. One rank is one thread, unless --threads is among the arguments."""
    launch = [ROOT / "jobs" / "local-mpirun.sh", ranks, BINARY, *arguments, "-o", output, "--force"]
    started = time.perf_counter()
    done = subprocess.run(list(map(str, launch)), capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if done.returncode:
        raise SystemExit(done.stderr)
    if output.is_dir():
        return Run(seconds, json.loads((output / "summary.json").read_text()))
    with h5py.File(output) as file:
        return Run(seconds, json.loads(file.attrs.get("summary", "{}")))


def atlas(corpus: Path, *options: object, ranks: int = 1) -> Run:
    """From nothing, since an atlas would keep the files that it finds."""
    shutil.rmtree(ATLAS, ignore_errors=True)
    return aitch("atlas", corpus, *options, output=ATLAS, ranks=ranks)


def generated(rows: int) -> Path:
    """A corpus of 200 bins from aitch synth."""
    path = OUT / f"synth-{rows}.h5"
    if not path.exists():
        OUT.mkdir(exist_ok=True)
        aitch("synth", "--rows", rows, "--bins", 200, output=path, ranks=2)
    return path


def documents(rows: int, topics: int = 100, words: int = 30_000) -> Path:
    """Short documents from a topic model, each with about 60 different words and a few topics."""
    path = OUT / f"documents-{rows}.h5"
    if path.exists():
        return path
    random = np.random.default_rng(1)
    mixtures = random.dirichlet([0.03] * topics, rows)
    drawn = random.multinomial(random.lognormal(np.log(78), 0.3, rows).astype(int) + 1, mixtures)
    counts = sp.csr_matrix((rows, words), dtype="i4")
    for uses in drawn.T:
        cumulative = np.cumsum(random.lognormal(0, 2, words) / (1 + np.arange(words)))
        chosen = np.searchsorted(cumulative, random.uniform(0, cumulative[-1], uses.sum()))
        counts += sp.csr_matrix((np.ones_like(chosen), (np.repeat(np.arange(rows), uses), chosen)), counts.shape)
    return save(path, counts)


def all_sets() -> list[str]:
    """The corpora in AITCH_DATA, and Fashion-MNIST."""
    if "AITCH_DATA" not in os.environ:
        print("AITCH_DATA is not set: skipping all but Fashion-MNIST")
        return ["fashion"]
    return [path.stem for path in sorted(Path(os.environ["AITCH_DATA"]).glob("*.h5"))] + ["fashion"]


def available(names: list[str]) -> list[str]:
    found = all_sets()
    return [name for name in names if name in found]


def corpus_path(name: str) -> Path:
    if name != "fashion":
        return Path(os.environ["AITCH_DATA"]) / f"{name}.h5"
    path = OUT / "fashion.h5"
    if not path.exists():
        pixels = gzip.decompress((FASHION / "train-images-idx3-ubyte.gz").read_bytes())
        labels = gzip.decompress((FASHION / "train-labels-idx1-ubyte.gz").read_bytes())
        save(path, np.frombuffer(pixels, "u1", offset=16).reshape(-1, 784), np.frombuffer(labels, "u1", offset=8))
    return path


def save(path: Path, counts: Matrix, labels: np.ndarray | None = None) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with h5py.File(path, "w") as file:
        if sp.issparse(counts):
            group = file.create_group("X")
            group.attrs.update({"encoding-type": "csr_matrix", "encoding-version": "0.1.0", "shape": counts.shape})
            group["data"], group["indices"], group["indptr"] = counts.data, counts.indices, counts.indptr
        else:
            file["X"] = counts
        if labels is not None:
            file["labels"] = labels.astype("i4")
    return path


def read(path: Path, name: str = "X") -> Matrix:
    with h5py.File(path) as file:
        stored = file[name]
        if isinstance(stored, h5py.Group):
            parts = tuple(stored[part][:] for part in ("data", "indices", "indptr"))
            return sp.csr_matrix(parts, shape=tuple(stored.attrs["shape"]))
        return stored[:]


def fisher_points(counts: Matrix, precision: str = "f4") -> Matrix:
    """The square roots of each row's shares, in place, as a careful user would take them."""
    points = counts.astype(precision)
    totals = np.maximum(np.asarray(points.sum(1)).ravel(), np.float32(1e-30))
    if sp.issparse(points):
        points.data = np.sqrt(points.data / np.repeat(totals, np.diff(points.indptr)))
        return points
    points /= totals[:, None]
    return np.sqrt(points, out=points)


def dense(matrix: Matrix) -> np.ndarray:
    return matrix.toarray() if sp.issparse(matrix) else matrix


def record(name: str, results: object) -> None:
    """Keeps a benchmark's results in perf/out, with the commit and the machine."""
    commit = subprocess.run(["git", "-C", ROOT, "rev-parse", "HEAD"], capture_output=True, text=True).stdout.strip()
    OUT.mkdir(exist_ok=True)
    kept = {"commit": commit, "machine": platform.platform(), "cores": os.cpu_count(), "results": results}
    (OUT / f"{name}.json").write_text(json.dumps(kept, indent=1))
