#!/usr/bin/env bash
# build.sh TARGET...: configure build/, or $AITCH_BUILD, if need be, and build those targets.
set -euo pipefail
cd "$(dirname "$0")/.."
build=${AITCH_BUILD:-build}
if [ -f "$build"/CMakeCache.txt ]; then generator=(); else generator=(-G Ninja); fi
cmake -S . -B "$build" "${generator[@]}" --log-level=WARNING
cmake --build "$build" --parallel "$(nproc)" --target "$@"
