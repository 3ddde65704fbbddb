"""What pip says on a machine that lacks the libraries. tests/package/run.sh tries whole installations."""

import os
import subprocess
import sys

from support import ROOT


def test_one_message_names_every_missing_library(tmp_path):
    hidden = [f"-DCMAKE_FIND_ROOT_PATH_MODE_{kind}=ONLY" for kind in ("INCLUDE", "LIBRARY", "PACKAGE")]
    hidden.append("-DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON")  # or its compiler wrapper would give it away
    environment = os.environ | {"CMAKE_ARGS": " ".join([f"-DCMAKE_FIND_ROOT_PATH={tmp_path}", *hidden])}
    command = [sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "-w", tmp_path, ROOT]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode != 0 and done.stdout.count("CMake Error") == 1, done.stdout
    (advice,) = [line.split() for line in done.stdout.splitlines() if "apt install" in line]
    needed = (ROOT / "jobs/packages/python.txt").read_text().split()
    assert {name for name in needed if name.endswith("-dev")} - {"python3-dev"} <= set(advice)
