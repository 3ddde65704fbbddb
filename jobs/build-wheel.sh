#!/usr/bin/env bash
# build-wheel.sh [FOLDER]: build a wheel that holds all its libraries, in FOLDER or dist/.
# It is for the Python that $PYTHON names, or else python3, on Linux with a C library as new as this machine's.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
if command -v dpkg-query > /dev/null; then "$root/jobs/install-packages.sh" python; fi
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
"${PYTHON:-python3}" -m venv "$scratch/tools"
PATH=$scratch/tools/bin:$PATH
pip install --quiet -r "$root/python/wheel-requirements.txt"
pip wheel --no-deps --wheel-dir "$scratch" "$root"
auditwheel repair --wheel-dir "${1:-$root/dist}" "$scratch"/aitch-*.whl
