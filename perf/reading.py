"""CPU time of `aitch convert` beside the usual Python reader of each text format, and its memory at two sizes.

Usage: /usr/bin/python3 perf/reading.py [AITCH], with the packages of jobs/packages/test.txt.
Each file holds a block of random rows, repeated. The peers only read into memory;
aitch also validates, and writes a corpus. Times are medians of three runs, taken in turn.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file

BLOCK = np.random.default_rng(0).negative_binomial(0.2, 0.1, size=(1000, 200))
SHARES = np.random.default_rng(0).dirichlet([1.0] * 200, 1000)
RUNS = 3


def write_csv(block: np.ndarray, style: str, path: Path, repeats: int) -> None:
    lines = [",".join(map(style.format, row)) for row in block.tolist()] * repeats
    header = "id," + ",".join(f"bin{column}" for column in range(BLOCK.shape[1]))
    path.write_text("\n".join([header, *(f"s{row},{line}" for row, line in enumerate(lines)), ""]))


def write_qiime(path: Path, repeats: int) -> None:
    header = "#OTU ID" + "".join(f"\ts{row}" for row in range(len(BLOCK) * repeats))
    lines = (f"otu{i}" + "".join(f"\t{count}.0" for count in column) * repeats for i, column in enumerate(BLOCK.T))
    path.write_text("\n".join([header, *lines, ""]))


def write_svmlight(path: Path, repeats: int) -> None:
    path.write_text(
        "".join("1" + "".join(f" {j}:{row[j]}" for j in row.nonzero()[0]) + "\n" for row in BLOCK) * repeats
    )


def read_csv(path: Path) -> object:
    return pd.read_csv(path, index_col=0)


FORMATS: dict[str, tuple[Callable[[Path, int], None], str, Callable[[Path], object]]] = {
    "CSV of counts": (partial(write_csv, BLOCK, "{}"), "pandas.read_csv", read_csv),
    "CSV of shares, 6 decimals": (partial(write_csv, SHARES, "{:.6f}"), "pandas.read_csv", read_csv),
    "CSV of shares, all digits": (partial(write_csv, SHARES, "{}"), "pandas.read_csv", read_csv),
    "QIIME table": (write_qiime, "numpy.loadtxt", lambda path: np.loadtxt(path, converters={0: lambda _: 0})),
    "svmlight": (write_svmlight, "load_svmlight_file", lambda path: load_svmlight_file(str(path))),
}


def convert(aitch: str, path: Path) -> tuple[float, float]:
    """CPU seconds, and peak memory in MB."""
    output = path.with_suffix(".h5")
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([aitch, "convert", path, "-o", output, "--force", "--threads", "1"], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    with h5py.File(output) as file:
        peak = json.loads(file.attrs["summary"])["performance"]["peak_memory_bytes"]
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, peak / 1e6


def main() -> None:
    aitch = sys.argv[1] if len(sys.argv) > 1 else "build/aitch"
    print("| Format | Peer | aitch, s | Peer, s | Peer / aitch | MB at 50,000 rows | MB at 250,000 rows |")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.txt")
        for name, (write, peer, read) in FORMATS.items():
            write(path, 50)
            runs = []
            for _ in range(RUNS):
                ours = convert(aitch, path)
                started = time.process_time()
                read(path)
                runs.append((*ours, time.process_time() - started))
            seconds, small, peer_seconds = np.median(runs, 0)
            write(path, 250)
            large = convert(aitch, path)[1]
            times = f"{seconds:.2f} | {peer_seconds:.2f} | {peer_seconds / seconds:.1f}"
            print(f"| {name} | `{peer}` | {times} | {small:.0f} | {large:.0f} |")


if __name__ == "__main__":
    main()
