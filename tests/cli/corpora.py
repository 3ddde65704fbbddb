"""What the tests of input share: converting files, and reading the corpus back."""

from dataclasses import dataclass

import h5py
import numpy as np
import scipy.sparse as sp


@dataclass
class Corpus:
    counts: np.ndarray
    sparse: bool
    dtype: np.dtype
    samples: list | None
    features: list | None
    descriptions: list | None
    classes: list | None
    labels: list | None  # each row's class name, or None
    messages: str


def read_corpus(path, messages=""):
    with h5py.File(path) as file:
        matrix = file["X"]
        sparse = isinstance(matrix, h5py.Group)
        if sparse:
            parts = tuple(matrix[name][()] for name in ("data", "indices", "indptr"))
            counts = sp.csr_matrix(parts, shape=tuple(matrix.attrs["shape"])).toarray()
        else:
            counts = matrix[()]
        names = ("sample_names", "feature_names", "feature_descriptions", "class_names")
        lists = [list(file[name].asstr()[()]) if name in file else None for name in names]
        labels = [lists[3][code] if code >= 0 else None for code in file["labels"][()]] if "labels" in file else None
    return Corpus(counts, sparse, counts.dtype, *lists, labels, messages)


def convert(aitch, *arguments, ranks=1):
    done = aitch("convert", *arguments, "-o", "out.h5", "--force", ranks=ranks)
    assert not list(aitch.folder.glob(".aitch*"))
    return read_corpus(aitch.folder / "out.h5", done.stderr)


def refusal(aitch, *arguments, ranks=1):
    message = aitch.refusal("convert", *arguments, "-o", "refused.h5", ranks=ranks, timeout=30)
    assert not list(aitch.folder.glob(".aitch*")) and not list(aitch.folder.glob("refused*"))
    return message


def save(aitch, name, content):
    (aitch.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name
