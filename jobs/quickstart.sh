#!/usr/bin/env bash
# quickstart.sh [OPTION...]: install what is needed, build aitch, and run the main job on Fashion-MNIST on all cores.
# Options go to `aitch atlas`.
set -euo pipefail
cd "$(dirname "$0")/.."
jobs/install-packages.sh build quickstart
jobs/build.sh aitch
data=/usr/share/datasets/fashion-mnist
exec build/aitch atlas "$data/train-images-idx3-ubyte.gz" \
  --labels-file "$data/train-labels-idx1-ubyte.gz" -o results/fashion-mnist "$@"
