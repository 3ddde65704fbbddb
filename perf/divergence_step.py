"""A contrastive-divergence step of aitch beside the same step in vectorised NumPy, by CPU time on one core.

Usage: perf/python.sh perf/divergence_step.py [CORPUS.h5 ...]; by default, three corpora of AITCH_DATA.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

Floats = NDArray[np.float32]
BUILD = Path(os.environ.get("AITCH_BUILD", Path(__file__).resolve().parents[1] / "build"))
SMOOTHING, LAMBDA_PENALTY, ALPHA_PENALTY, STEPS = 0.01, 0.3, 10, 60


def smoothed_rows(path: Path, count: int) -> Floats:
    with h5py.File(path) as file:
        x = file["X"]
        if isinstance(x, h5py.Group):
            x = sp.csr_matrix((x["data"], x["indices"], x["indptr"]), x.attrs["shape"])[:count].toarray()
        rows = np.asarray(x[:count], np.float32)
    rows = rows[rows.any(1)]
    smoothed: Floats = (1 - SMOOTHING) * rows / rows.sum(1, keepdims=True) + SMOOTHING / rows.shape[1]
    return smoothed


class NumpyFit:
    """In float32, with the data's logarithms taken beforehand and the sums over rows left to BLAS."""

    def __init__(self, rows: Floats, batch: int, chains: int, sweeps: int) -> None:
        self.rows, self.logs, self.batch, self.sweeps = rows, np.log(rows), batch, sweeps
        self.bins = rows.shape[1]
        self.x, self.log_x = rows[:chains].copy(), self.logs[:chains].copy()
        self.log_lambda, self.log_alpha = np.zeros((2, self.bins), np.float32)
        self.random = np.random.Generator(np.random.SFC64(0))

    def mass(self, log_x: Floats, alpha: Floats) -> Floats:
        mass: Floats = log_x * alpha
        mass += self.log_lambda
        return np.exp(mass, out=mass)

    def means(self, x: Floats, log_x: Floats, mass: Floats, alpha: Floats) -> tuple[Floats, Floats]:
        weights = self.bins / 2 / len(x) / mass.sum(1)
        by_alpha = weights @ (mass * log_x) + (1 / (x @ (1 / alpha))) @ x / (len(x) * alpha**2) - log_x.mean(0) / 2
        return weights @ mass, by_alpha

    def sweep(self, mass: Floats, alpha: Floats) -> Floats:
        shares = mass.astype(np.float64)
        total = shares.sum(1)
        shares /= total[:, None]
        counts = self.random.multinomial(self.bins // 2, shares).astype(np.float32)
        x = self.random.standard_gamma(2 - alpha / 2 + alpha * counts, dtype=np.float32)
        np.maximum(x, 1e-30, out=x)
        x /= x.sum(1, keepdims=True)
        log_x = np.log(x)
        proposed = self.mass(log_x, alpha)
        ratio = (proposed.sum(1) / total) ** (self.bins % 2 / 2) * (self.x @ (1 / alpha)) / (x @ (1 / alpha))
        kept = self.random.random(len(x)) >= ratio
        x[kept], log_x[kept], proposed[kept] = self.x[kept], self.log_x[kept], mass[kept]
        self.x, self.log_x = x, log_x
        return proposed

    def step(self, number: int) -> None:
        alpha = np.exp(self.log_alpha)
        first = number % (len(self.rows) // self.batch) * self.batch
        x, log_x = self.rows[first : first + self.batch], self.logs[first : first + self.batch]
        data_share, data_slope = self.means(x, log_x, self.mass(log_x, alpha), alpha)
        mass = self.mass(self.log_x, alpha)
        for _ in range(self.sweeps):
            mass = self.sweep(mass, alpha)
        chain_share, chain_slope = self.means(self.x, self.log_x, mass, alpha)
        rate, share = 0.5 / (number + 1) ** 0.5, np.maximum(data_share, chain_share)
        by_lambda = data_share - chain_share - LAMBDA_PENALTY * self.log_lambda
        by_alpha = alpha * (data_slope - chain_slope) - ALPHA_PENALTY * self.log_alpha
        self.log_lambda += rate * by_lambda / (share + LAMBDA_PENALTY)
        self.log_lambda -= self.log_lambda.mean()
        self.log_alpha += rate * by_alpha / (ALPHA_PENALTY + share * np.log(self.bins) ** 2 + 1)


def compare(path: Path) -> None:
    ours = json.loads(subprocess.check_output([BUILD / "perf_divergence_step", path, str(STEPS)]))
    peer = NumpyFit(smoothed_rows(path, ours["rows"]), ours["batch"], ours["chains"], ours["sweeps"])
    start = time.process_time()
    for number in range(STEPS):
        peer.step(number)
    seconds = time.process_time() - start
    print(
        f"| {path.stem} | {peer.bins} | {1000 * ours['seconds'] / STEPS:.1f} | {1000 * seconds / STEPS:.1f} "
        f"| {seconds / ours['seconds']:.1f} | {ours['log_lambda_spread']:.2f}, {peer.log_lambda.std():.2f} |",
        flush=True,
    )


def main() -> None:
    paths = [Path(name) for name in sys.argv[1:]]
    if not paths and "AITCH_DATA" not in os.environ:
        print("skipped: AITCH_DATA is not set, and no corpus was given")
        return
    subprocess.run(["cmake", "--build", BUILD, "--target", "perf_divergence_step"], check=True, stdout=sys.stderr)
    print("| Corpus | Bins | aitch, ms | NumPy, ms | Ratio | Spread of log λ, both |\n|---|---|---|---|---|---|")
    names = ("scene15-sift200", "mnist", "reuters-bow")
    for path in paths or [Path(os.environ["AITCH_DATA"]) / f"{name}.h5" for name in names]:
        compare(path)


if __name__ == "__main__":
    main()
