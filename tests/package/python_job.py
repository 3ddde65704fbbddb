"""python_job.py MODULE MODULE [--self-contained]: the main job from an installed package, after importing h5py and
aitch in the order given."""

import importlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

modules = {name: importlib.import_module(name) for name in sys.argv[1:3]}
aitch, h5py = modules["aitch"], modules["h5py"]
command = Path(sys.executable).with_name("aitch")

with tempfile.TemporaryDirectory() as folder:
    for arguments in ("synth -o corpus.h5 --rows 2000 --bins 50 --classes 5", "atlas corpus.h5 -o out"):
        subprocess.run([command, *arguments.split(), "--quiet"], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    with h5py.File(f"{folder}/corpus.h5") as file:
        atlas = aitch.Atlas().fit(file["X"][()])
        assert np.array_equal(aitch.read(f"{folder}/corpus.h5").X, file["X"][()])
    atlas.save(f"{folder}/saved")
    with h5py.File(f"{folder}/saved/map.h5") as file:
        assert np.array_equal(file["X"][()], aitch.load(f"{folder}/out").embedding_)
assert len(atlas.medoid_indices_) == 5

loaded = set(re.findall(r"/\S+\.so\S*", Path("/proc/self/maps").read_text()))
assert not [path for path in loaded if "mpi" in Path(path).name], loaded
if "--self-contained" in sys.argv:
    binaries = [aitch._core.__file__, *Path(aitch.__file__).parents[1].glob("aitch.scripts/*")]
    needed = set(re.findall(r"=> (\S+)", subprocess.check_output(["ldd", *binaries], text=True)))
    outside = {Path(path).name.split(".")[0] for path in needed if not path.startswith(sys.prefix)}
    assert len(binaries) == 2 and any("hdf5" in path for path in needed)
    assert outside <= {"libc", "libm", "libgcc_s", "libstdc++", "libz", "libresolv"}, outside  # on every Linux
print("The main job ran, with", " before ".join(modules))
