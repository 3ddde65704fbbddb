"""Atlas.fit beside aitch atlas: time, and memory beyond the command's. Run it with a Python that has the package."""

import argparse
import json
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

import harness
import numpy as np
import scipy.sparse as sp


def memory(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def fit_once(path: Path, threads: int) -> dict[str, float]:
    """In a process of its own, so that nothing is warm."""
    import aitch

    counts = harness.read(path)
    arrays = (counts.data, counts.indices, counts.indptr) if sp.issparse(counts) else (counts,)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, started, cpu_before = memory("VmRSS"), time.perf_counter(), time.process_time()
    aitch.Atlas(n_jobs=threads, verbose=False).fit(counts)
    return {
        "seconds": time.perf_counter() - started,
        "cpu": time.process_time() - cpu_before,
        "bytes": memory("VmHWM") - before,
        "data_bytes": sum(array.nbytes for array in arrays),
    }


def one_round(path: Path, threads: int) -> dict[str, float]:
    cpu_before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = harness.atlas(path, "--threads", threads)
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - cpu_before
    child = [sys.executable, "-W", "ignore", __file__, "--fit", str(path), "--threads", str(threads)]
    python = json.loads(subprocess.check_output(child))
    return {
        "command's seconds": command.seconds,
        "command's MB": command.peak_megabytes,
        "Python's MB": python["bytes"] / 1e6,
        "data's MB": python["data_bytes"] / 1e6,
        "ratio of time": python["seconds"] / command.seconds,
        "ratio of CPU time": python["cpu"] / cpu,
        "extra copies": (python["bytes"] - 1e6 * command.peak_megabytes) / python["data_bytes"],
    }


def compare(name: str, threads: int, repeats: int) -> dict[str, float]:
    # With no compression and no labels, so that the command has no more to do than Python.
    path = harness.save(harness.OUT / "plain.h5", harness.read(harness.corpus_path(name)))
    rounds = [one_round(path, threads) for _ in range(repeats)]
    medians = {figure: float(np.median([each[figure] for each in rounds])) for figure in rounds[0]}
    print(f"{name}:", ", ".join(f"{figure} {value:.2f}" for figure, value in medians.items()), flush=True)
    return medians


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["news20-bow", "mnist"])
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3, help="whose median counts")
    parser.add_argument("--fit", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.fit:
        return print(json.dumps(fit_once(options.fit, options.threads)))
    names = harness.available(options.corpora)
    harness.record("python-package", {name: compare(name, options.threads, options.repeats) for name in names})


if __name__ == "__main__":
    main()
