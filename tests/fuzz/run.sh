#!/bin/bash
# Usage: tests/fuzz/run.sh [SECONDS [PARSER...]]
# Runs each parser under libFuzzer, AddressSanitizer and UndefinedBehaviorSanitizer, by default for 300 seconds. Needs
# the packages in jobs/packages/fuzz.txt. An input that fails is left in build/fuzz.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-300}
parsers=("${@:2}")
[ ${#parsers[@]} -gt 0 ] || parsers=(table coordinates svmlight biom_json array archive names_beside side_tables)

CXX=${CXX:-clang++-14} cmake -S tests/fuzz -B build/fuzz -G Ninja >/dev/null
cmake --build build/fuzz
/usr/bin/python3 tests/fuzz/seeds.py build/fuzz/corpus
TMPDIR=$(mktemp -d -p /dev/shm) # each run writes a few small files
export TMPDIR ASAN_OPTIONS=quarantine_size_mb=16 # many runs' worth; the default halves the speed
trap 'rm -rf "$TMPDIR"' EXIT

for parser in "${parsers[@]}"; do
  log=build/fuzz/$parser.log
  TIMEFORMAT="$parser: %U + %S seconds of CPU"
  time "build/fuzz/fuzz_$parser" "build/fuzz/corpus/$parser" -max_total_time="$seconds" -max_len=2048 -timeout=60 -print_funcs=0 \
    -artifact_prefix="build/fuzz/$parser-" 2>"$log" || { tail -40 "$log"; exit 1; }
  echo "$parser: $(tail -1 "$log")"
done
