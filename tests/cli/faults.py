"""What the tests of interrupted jobs share."""

import hashlib

import h5py


def contents(path):
    """A digest of each dataset in a file."""
    digests = {}

    def add(name, item):
        if isinstance(item, h5py.Dataset):
            digests[name] = (item.shape, hashlib.sha256(item[()].tobytes()).hexdigest())

    with h5py.File(path) as file:
        file.visititems(add)
    return digests


def results(folder):
    return {path.name: contents(path) for path in folder.glob("*.h5")}
