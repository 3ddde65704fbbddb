"""The engine's results in Python: their arrays, and their pickles."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from . import _core
from ._calls import engine

PICKLE_VERSION = 1
FILE_NAMES = {
    "atlas": ".",
    "contrast": ".",
    "index": "index.h5",
    "clusters": "clusters.h5",
    "model": "model.h5",
}  # by kind

FilePath = str | os.PathLike[str]


class ResultFiles:
    """What an estimator has learned. A pickle holds it as the program's files, so keep this class's name and place."""

    comm: Any = None  # over whose ranks the result is spread

    def __init__(self, result: _core.Result, comm: Any = None) -> None:
        self.result, self.comm = result, comm

    def save(self, path: FilePath, force: bool, verbose: bool = True) -> None:
        with engine("save", n_jobs=1, verbose=verbose, comm=self.comm) as runner:
            runner.save(self.result, os.fspath(path), bool(force))

    def __deepcopy__(self, memo: Any) -> "ResultFiles":
        return self  # it never changes

    def __getstate__(self) -> dict[str, Any]:
        if self.comm is not None:
            raise TypeError("what was fitted on MPI ranks is spread over them, and cannot be pickled; call save on all")
        with tempfile.TemporaryDirectory() as folder:
            self.save(os.path.join(folder, FILE_NAMES[self.result.kind() or "model"]), False, verbose=False)
            files = {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}
        return {"format_version": PICKLE_VERSION, "files": files}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format_version"] > PICKLE_VERSION:
            raise ValueError(
                f"this pickle has format version {state['format_version']}, and this aitch reads up to "
                f"{PICKLE_VERSION}; use a newer aitch"
            )
        files = state["files"]
        main = "." if "summary.json" in files else next(name for name in FILE_NAMES.values() if name in files)
        with tempfile.TemporaryDirectory() as folder, engine("load", n_jobs=1, verbose=False) as runner:
            for name, contents in files.items():
                Path(folder, Path(name).name).write_bytes(contents)
            self.result = runner.open(os.path.join(folder, main))


def names_in(result: _core.Result, dataset: str) -> NDArray[np.object_] | None:
    names = result.names(dataset)
    return np.array(names, dtype=object) if names else None


def matrix_in(result: _core.Result) -> Any:
    """Its /X, as an array or a csr_matrix."""
    shape = result.attribute("shape", "X")
    if not shape:
        return result.array("X")
    parts = tuple(result.array(f"X/{part}") for part in ("data", "indices", "indptr"))
    return sp.csr_matrix(parts, shape=tuple(map(int, shape)))
