"""What an estimator has learned is the program's own result files, in a temporary folder."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from . import _core

PICKLE_VERSION = 1

FilePath = str | os.PathLike[str]


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked process shares its parent's folders
        shutil.rmtree(folder, ignore_errors=True)


class ResultFiles:
    """A folder that lasts as long as this object. A pickle holds its contents, so keep this class's name and place."""

    def __init__(self) -> None:
        self.folder = tempfile.mkdtemp(dir=_core.process_scratch_folder(tempfile.gettempdir()))
        weakref.finalize(self, _remove, self.folder, os.getpid())

    def __getstate__(self) -> dict[str, Any]:
        files = {path.name: path.read_bytes() for path in sorted(Path(self.folder).iterdir())}
        return {"format_version": PICKLE_VERSION, "files": files}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["format_version"] > PICKLE_VERSION:
            raise ValueError(
                f"this pickle has format version {state['format_version']}, and this aitch reads up to "
                f"{PICKLE_VERSION}; use a newer aitch"
            )
        ResultFiles.__init__(self)
        for name, contents in state["files"].items():
            Path(self.path(name)).write_bytes(contents)

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def array(self, name: str, dataset: str) -> NDArray[Any]:
        values = _core.read_array(self.path(name), dataset)
        if values is None:
            raise ValueError(f"{name} has no dataset /{dataset}; make it again")
        return values

    def names(self, name: str, dataset: str) -> NDArray[np.object_] | None:
        names = _core.read_names(self.path(name), dataset)
        return np.array(names, dtype=object) if names else None

    def matrix(self, name: str) -> Any:
        """The file's /X, as an array or a csr_matrix."""
        shape = _core.read_number_attribute(self.path(name), "shape", "X")
        if not shape:
            return self.array(name, "X")
        parts = tuple(self.array(name, f"X/{part}") for part in ("data", "indices", "indptr"))
        return sp.csr_matrix(parts, shape=tuple(map(int, shape)))
