#!/usr/bin/env bash
# run.sh [deb] [clone] [home] [wheel] [pip]: try the routes of docs/install.md; all by default.
# AITCH_SCRATCH names the temporary folder; a fixed one lets a compiler cache help.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
scratch=${AITCH_SCRATCH:-$(mktemp -u)}
mkdir -m 755 "$scratch"
trap 'rm -rf "$scratch"' EXIT
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
"$root/jobs/install-packages.sh" build package
cp "$root/jobs/local-mpirun.sh" "$scratch/"

# The first block of code in docs/install.md after the line that matches $1.
block_after() { awk -v mark="$1" '$0 ~ mark {on = 1; next} on && /^```$/ {exit} on && !/^```/' "$root/docs/install.md"; }

# In the present folder, with the aitch on the PATH.
main_job() {
  aitch synth -o corpus.h5 --rows 2000 --bins 50 --classes 5 --quiet
  "$scratch/local-mpirun.sh" 2 aitch run corpus.h5 -o out --quiet
  for file in model.h5 neighbors.h5 clusters.h5 summary.json report.html; do test -s "out/$file"; done
}

# In the present folder, after the main job, against the installation in $1.
build_examples() {
  cmake -S "$1/share/doc/aitch/examples" -B examples -DCMAKE_PREFIX_PATH="$1" --log-level=WARNING
  cmake --build examples
  test "$(examples/on_threads corpus.h5 model.h5 | wc -l)" = 2000
  test "$("$scratch/local-mpirun.sh" 2 examples/on_ranks | wc -l)" = 3
}

use_installation() (
  cd "$(mktemp -d -p "$scratch")"
  test -x "$1/bin/aitch"
  PATH=$1/bin:$PATH
  main_job
  build_examples "$1"
)

try_deb() {
  cmake -S "$root" -B "$root/build" --log-level=WARNING
  cmake --build "$root/build" --target aitch aitch_shared
  cpack --config "$root/build/CPackConfig.cmake" -B "$scratch"
  dpkg-deb --field "$scratch"/aitch_*.deb Depends | grep 'libhdf5-openmpi'
  apt-get install --simulate "$scratch"/aitch_*.deb | grep '^Inst aitch'
  dpkg-deb --extract "$scratch"/aitch_*.deb "$scratch/unpacked"
  use_installation "$scratch/unpacked/usr"
}

try_clone() {
  git clone --quiet "file://$root" "$scratch/clone"
  cmake -S "$scratch/clone" -B "$scratch/clone/build" -DCMAKE_UNITY_BUILD=ON -DAITCH_TESTS=OFF --log-level=WARNING
  cmake --build "$scratch/clone/build"
  cmake --install "$scratch/clone/build" --prefix "$scratch/prefix"
  rm -rf "$scratch/clone"
  use_installation "$scratch/prefix"
}

try_home() {
  if ! command -v micromamba > /dev/null; then echo "skipped: micromamba is not on the PATH" && return; fi
  git clone --quiet "file://$root" "$scratch/home/aitch"
  {
    declare -p scratch
    declare -f main_job
    echo 'cd ~/aitch'
    block_after 'runs this block'
    echo 'cd && rm -rf aitch && main_job'
    echo 'ldd ~/.local/bin/aitch | grep "aitch-libraries/lib/libhwy"'
  } > "$scratch/home/commands"
  local as_user=()
  if [ "$(id -u)" = 0 ]; then
    chown -R nobody: "$scratch/home"
    as_user=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
  fi
  (cd "$scratch/home" && HOME=$PWD "${as_user[@]}" env -u MAMBA_ROOT_PREFIX bash -euo pipefail commands)
  (cd "$scratch/home" && build_examples "$scratch/home/.local")
}

# Installs $1 in a new virtual environment, and runs the main job from there. The other arguments go to the check.
use_python_package() (
  cd "$(mktemp -d -p "$scratch")"
  python3 -m venv venv
  venv/bin/pip install --quiet "$1" h5py
  for order in "h5py aitch" "aitch h5py"; do venv/bin/python "$root/tests/package/python_job.py" $order "${@:2}"; done
)

try_wheel() {
  "$root/jobs/build-wheel.sh" "$scratch/dist"
  use_python_package "$scratch"/dist/aitch-*.whl --self-contained
}

try_pip() {
  "$root/jobs/install-packages.sh" python
  use_python_package "git+file://$root"
}

[ $# -gt 0 ] || set -- deb clone home wheel pip
for route in "$@"; do
  echo "== $route"
  "try_$route"
done
echo "Done: $*"
