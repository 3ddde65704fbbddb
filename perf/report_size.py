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
    parser.add_argument("--atlas", type=Path, help="a finished one, in place of generated rows")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        corpus, atlas = folder / "corpus.h5", folder / "atlas"
        if options.atlas:
            atlas = options.atlas.resolve()
        else:
            shape = ["--rows", str(options.rows), "--bins", str(options.bins)]
            subprocess.check_call([options.binary, "synth", *shape, "-o", corpus])
            add_names_and_metadata(corpus, options.rows)
            command = ["atlas", str(corpus), "--metric", "fisher", "--show", "all", "--quiet", "-o", str(atlas)]
            subprocess.check_call([options.binary, *command])
        browser = Browser(folder / "profile")
        started = time.perf_counter()
        browser.open(atlas / "report.html")
        notice = browser("document.querySelector('#explorer ~ .note b')?.textContent")
        seconds = time.perf_counter() - started
        recolouring = max(
            browser(
                "new Promise(done => { const start = performance.now();"
                f"menu.selectedIndex = {choice}; menu.onchange();"
                "requestAnimationFrame(() => setTimeout(() => done(performance.now() - start))) })"
            )
            for choice in (1, 3, "menu.length - 1", 0)
        )
        assert not browser.complaints()
        browser.close()
        print(f"{(atlas / 'report.html').stat().st_size / 1e6:.1f} MB, drawn in {seconds:.2f} s. {notice}")
        print(f"The slowest change of colours took {recolouring:.0f} ms.")
        for phase in json.loads((atlas / "summary.json").read_text())["performance"]["phases"]:
            if phase["name"] in ("metadata", "describe"):
                print(f"{phase['name']}: {phase['seconds']['most']:.2f} s")


if __name__ == "__main__":
    main()
