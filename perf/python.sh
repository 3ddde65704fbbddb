#!/usr/bin/env bash
# python.sh SCRIPT [ARGUMENT...]: run a benchmark on one thread, in a virtual environment that holds the peers.
# AITCH_VENV names an environment to use in place of perf/.venv.
set -euo pipefail
perf=$(cd "$(dirname "$0")" && pwd)
# scanpy needs an older PyNNDescent than the search is compared with, so the atlas's peers live apart.
case $(basename "$1") in atlas_* | contrasts.py) peers=atlas- ;; *) peers= ;; esac
venv=${AITCH_VENV:-$perf/.venv${peers:+/atlas}}
requirements=$perf/${peers}requirements.txt
if [ -z "${AITCH_VENV:-}" ] && ! cmp -s "$requirements" "$venv/requirements.txt"; then
  "$perf/../jobs/install-packages.sh" perf
  /usr/bin/python3 -m venv "$venv"
  "$venv/bin/pip" install --quiet -r "$requirements"
  cp "$requirements" "$venv/requirements.txt"
fi
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 NUMBA_NUM_THREADS=1 RAYON_NUM_THREADS=1
# The OpenBLAS inside FAISS does not know the newest CPUs, and would fall back on a slow kernel.
if grep -qw avx512vl /proc/cpuinfo; then
  export OPENBLAS_CORETYPE=SkylakeX
  unset OPENBLAS_L2_SIZE
fi
exec "$venv/bin/python" "$@"
