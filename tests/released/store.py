"""store.py AITCH FOLDER: keep small files of a release, which tests/cli/test_released.py holds later versions to.

Run it with a Python that has the same release's package, for its pickles.
"""

import pickle
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import aitch as package
import anndata
import h5py
import numpy as np
import pandas as pd

FINISHED = [
    "synth -o corpus.h5 --rows 600 --bins 20 --classes 4 --depth 60",
    "run corpus.h5 -k 3 -o run",
    "transform corpus.h5 -m run/model.h5 --components 4 -o mapped.h5",
    "classify corpus.h5 -m run/model.h5 --holdout 0.3 --save classifier.h5 -o held-out.h5",
    "classify corpus.h5 --trained classifier.h5 -o predictions.h5",
    "export run/clusters.h5 -o clusters.csv",
    "atlas ward_seven/cells.h5ad --labels kind -o atlas",
    "index ward_seven/cells.h5ad --labels kind --metric sqrt-tfidf -o index.h5",
    "query atlas ward_seven/cells.h5ad -o atlas-answers.h5",
    "query index.h5 ward_seven/cells.h5ad -o answers.h5",
    "export atlas -o rows.csv",
    "export atlas --markers -o markers.csv",
]
STOPPED = {
    "learn.fit": "learn corpus.h5",
    "learn.select": "learn corpus.h5",
    "knn": "knn corpus.h5 --metric fisher -k 3 --search lsh --tables 8",
    "cluster": "cluster corpus.h5 --metric fisher --clusters 4 --restarts 9",
    "classify": "classify corpus.h5 --metric fisher --holdout 0.3",
}


def stop_in(stage: str, command: list[str], folder: Path) -> None:
    """Leaves the checkpoints of a command that was signalled in that stage."""
    saved = folder / "stopped" / stage
    with subprocess.Popen([*command, "--checkpoint-every", "0"], cwd=folder) as job:
        while job.poll() is None and not (saved / f"{stage}.aitch-checkpoint").exists():
            pass
        job.send_signal(signal.SIGUSR1)
        if job.wait() != 75:
            raise SystemExit(f"{stage} ended before the signal; try again, in a new folder")


def store_cells(folder: Path) -> anndata.AnnData:
    random, kinds = np.random.default_rng(0), np.arange(90) % 3
    counts = random.multinomial(200, random.dirichlet(np.ones(20), 3)[kinds]) * (np.arange(90) != 4)[:, None]
    obs = pd.DataFrame({"kind": [f"kind{kind}" for kind in kinds], "patient": ["Quillfeather", "Marrowgate"] * 45})
    var = pd.DataFrame({"gene_symbols": [f"SYM{bin}" for bin in range(20)]}, [f"g{bin}" for bin in range(20)])
    cells = anndata.AnnData(counts.astype("f4"), obs.set_axis([f"c{row}" for row in range(90)]), var)
    (folder / "ward_seven").mkdir()
    cells.write_h5ad(folder / "ward_seven" / "cells.h5ad")
    return cells


def store_pickles(cells: anndata.AnnData, folder: Path) -> None:
    """Each estimator, with what it made of the cells."""
    table = cells.to_df()
    estimators = [package.Atlas(), package.MetricLearner(), package.KNeighborsTransformer(4), package.KMedoids(3)]
    fitted = [estimator.fit(table) for estimator in estimators]
    (folder / "estimators.pickle").write_bytes(pickle.dumps(fitted))
    with h5py.File(folder / "estimators.answers", "w") as file:
        file["clusters"], file["places"] = fitted[0].predict(table), fitted[0].transform(table)
        file["mapped"], file["graph"] = fitted[1].transform(table), fitted[2].transform(table).indices
        file["assignments"] = fitted[3].predict(table)


def store(aitch: str, folder: Path) -> None:
    def printed(*arguments: str) -> str:
        return subprocess.check_output([aitch, *arguments], cwd=folder, text=True)

    folder.mkdir()
    store_pickles(store_cells(folder), folder)
    shutil.copytree(Path(__file__).parents[2] / "examples", folder / "examples")
    for line in FINISHED:
        printed(*line.split(), "--quiet")
    (folder / "finished.txt").write_text("".join(f"{line}\n" for line in FINISHED))
    (folder / "run" / "report.html").unlink()

    resuming = [f"{line} --checkpoint stopped/{stage} -o {stage}.h5" for stage, line in STOPPED.items()]
    for stage, line in zip(STOPPED, resuming, strict=True):
        stop_in(stage, [aitch, *line.split(), "--quiet"], folder)
    (folder / "stopped.txt").write_text("".join(f"{line}\n" for line in resuming))

    atlas = "atlas corpus.h5 --metric fisher --checkpoint stopped/atlas.layout -o stopped-atlas --quiet"
    stop_in("atlas.layout", [aitch, *atlas.split()], folder)

    with open(folder / "flags.txt", "w") as flags:
        for command in re.findall(r"^  (\w+) ", printed("--help"), re.MULTILINE):
            names = re.findall(r"^  (-[-\w,]+)", printed(command, "--help"), re.MULTILINE)
            print(command, ",".join(names).replace(",", " "), file=flags)


if __name__ == "__main__":
    store(str(Path(sys.argv[1]).resolve()), Path(sys.argv[2]))
