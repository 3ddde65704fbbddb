"""The Python that has the tools of tests/requirements.txt, such as scanpy. tests/run.sh installs it."""

import os
import subprocess
from pathlib import Path

import pytest
from support import ROOT

PYTHON = Path(os.environ.get("AITCH_PEERS", ROOT / ".venv-tests")) / "bin" / "python"
needs_peers = pytest.mark.skipif(not PYTHON.exists(), reason="tests/run.sh has not installed tests/requirements.txt")


def succeed(folder, *command, env=None):
    environment = os.environ | {"MPLBACKEND": "agg"} | (env or {})
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run_python(folder, code):
    return succeed(folder, PYTHON, "-c", code)
