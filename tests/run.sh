#!/usr/bin/env bash
# run.sh [--sanitize | --sanitize-threads]: install what is needed, build, and run the tests.
# With --sanitize it does so in build-sanitize/, under AddressSanitizer and UndefinedBehaviorSanitizer.
# With --sanitize-threads it builds without MPI in build-threads/, under ThreadSanitizer; threads stand in for ranks.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs/install-packages.sh build python test tutorials
if ! cmp -s tests/requirements.txt .venv-tests/requirements.txt; then
  /usr/bin/python3 -m venv .venv-tests
  .venv-tests/bin/pip install --quiet -r tests/requirements.txt
  cp tests/requirements.txt .venv-tests/
fi

export AITCH_BUILD=build
case "${1:-}" in
  "") ;;
  --sanitize)
    export AITCH_BUILD=build-sanitize AITCH_SANITIZE=1 ASAN_OPTIONS=detect_leaks=0  # OpenMPI itself leaks
    cmake -S . -B "$AITCH_BUILD" -G Ninja -DCMAKE_UNITY_BUILD=ON -DAITCH_SANITIZE=ON --log-level=WARNING
    ;;
  --sanitize-threads)
    jobs/install-packages.sh threads
    export AITCH_BUILD=build-threads AITCH_SANITIZE=1 AITCH_MPI=OFF AITCH_SLOWDOWN=25 TSAN_OPTIONS=halt_on_error=1
    cmake -S . -B "$AITCH_BUILD" -G Ninja -DCMAKE_UNITY_BUILD=ON -DAITCH_MPI=OFF -DAITCH_SANITIZE=thread \
      --log-level=WARNING
    ;;
  *) echo "usage: tests/run.sh [--sanitize | --sanitize-threads]" >&2; exit 2 ;;
esac
jobs/build.sh all

ctest --test-dir "$AITCH_BUILD" --output-on-failure --no-tests=error
export AITCH_BINARY=$PWD/$AITCH_BUILD/aitch OPENBLAS_NUM_THREADS=1
/usr/bin/python3 -m pytest --quiet --numprocesses "$(nproc)"

# The Python package, built as a user's pip builds it. Python itself has no sanitizers, so their builds end here.
[ -z "${AITCH_SANITIZE:-}" ] || exit 0
echo "Building the Python package"
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) .venv-tests/bin/pip install --quiet --no-build-isolation \
  --config-settings=build-dir=build-python .
.venv-tests/bin/python -m pytest --quiet --numprocesses "$(nproc)" tests/python
