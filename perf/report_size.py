"""The size of a large atlas's report, and the time that Chromium takes to open it and draw the map."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests" / "cli"))
from browser import Browser  # noqa: E402


def add_names_and_metadata(path: Path, rows: int) -> None:
    """As much as a large single-cell study has."""
    random = np.random.default_rng(0)
    with h5py.File(path, "a") as file:
        file["sample_names"] = np.array([f"donor_{row % 97}_ACGTACGTACGTACGT-{row}" for row in range(rows)], "S")
        for column in range(5):
            file[f"group_{column}"] = random.integers(3 + 2 * column, size=rows)
            file[f"score_{column}"] = random.normal(size=rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--bins", type=int, default=60)
    parser.add_argument("--binary", type=Path, default=ROOT / "build" / "aitch")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus, atlas = folder / "corpus.h5", folder / "atlas"
        subprocess.check_call(
            [options.binary, "synth", "--rows", str(options.rows), "--bins", str(options.bins), "-o", corpus]
        )
        add_names_and_metadata(corpus, options.rows)
        subprocess.check_call([options.binary, "atlas", corpus, "--metric", "fisher", "--quiet", "-o", atlas])
        browser = Browser(folder / "profile")
        started = time.perf_counter()
        browser.open(atlas / "report.html")
        notice = browser("document.querySelector('#explorer ~ .note b')?.textContent")
        seconds = time.perf_counter() - started
        assert not browser.complaints()
        browser.close()
        print(f"{(atlas / 'report.html').stat().st_size / 1e6:.1f} MB, drawn in {seconds:.2f} s. {notice}")
        for phase in json.loads((atlas / "summary.json").read_text())["performance"]["phases"]:
            if phase["name"] in ("metadata", "describe"):
                print(f"{phase['name']}: {phase['seconds']['most']:.2f} s")


if __name__ == "__main__":
    main()
