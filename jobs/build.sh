#!/usr/bin/env bash
# build.sh TARGET...: configure build/, or $AITCH_BUILD, if need be, and build those targets.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${AITCH_BUILD:-build}
if [ -f "$build"/CMakeCache.txt ]; then first_time=(); else first_time=(-G Ninja -DCMAKE_UNITY_BUILD=ON); fi
cmake -S . -B "$build" "${first_time[@]}" --log-level=WARNING
cmake --build "$build" --parallel "$(nproc)" --target "$@"
