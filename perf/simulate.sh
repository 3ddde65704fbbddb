#!/usr/bin/env bash
# simulate.sh RANKS TARGET [ARGUMENT...]: build a target (aitch, or perf_NAME) for SimGrid, and run it on a simulated
# cluster with one rank a node, on links of 100 Gbit/s and 1 microsecond. Computing is timed on this CPU, rank by rank,
# so it takes the real time and memory of all ranks together. Every time that the program reports is simulated.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
ranks=$1 target=$2
shift 2
build=$root/build-simulated
"$root/jobs/install-packages.sh" build simulation
[ -f "$build/build.ninja" ] ||
  cmake -S "$root" -B "$build" -G Ninja -DAITCH_SIMULATED=ON -DCMAKE_UNITY_BUILD=ON --log-level=WARNING
cmake --build "$build" --target "$target" >&2

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
cat >"$scratch/cluster.xml" <<END
<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="1-$ranks" speed="1Gf" bw="100Gbps" lat="1us"/>
</platform>
END
# SimGrid shares the ranks' heap. Without these settings, malloc would tidy up after it on some rank's time.
export GLIBC_TUNABLES=glibc.malloc.tcache_count=65535:glibc.malloc.mxfast=0
# SimGrid 3.32 never forgets a buffered send, and then slows with the square of their number; so all sends wait.
OMP_NUM_THREADS=1 "$build/$target" --log=root.threshold:error --cfg=network/model:SMPI --cfg=network/crosstraffic:0 \
  --cfg=surf/precision:1e-7 --cfg=smpi/host-speed:1Gf --cfg=smpi/coll-selector:ompi \
  --cfg=smpi/send-is-detached-thresh:0 "$scratch/cluster.xml" -- "$@"
