#!/usr/bin/env bash
# From a sample sheet to a finding: an atlas in DIR/atlas, then a contrast in its clusters, in DIR/contrast. It requeues
# itself as atlas.sbatch does, and keeps the steps that were finished.
#   sbatch jobs/slurm/study.sbatch SHEET DIR [any option of aitch atlas] -- --by COLUMN [any option of aitch contrast]
#SBATCH --job-name=aitch
#SBATCH --ntasks=8
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=aitch-%j.log
set -euo pipefail
# SLURM runs a copy of this script, so ask it where the original is.
source "$(dirname "$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o | sed -n '1{s/\.sbatch .*//;p}')")/launch.sh"

arguments=("$@") dashes=2
while [ "$dashes" -lt $# ] && [ "${arguments[dashes]}" != -- ]; do dashes=$((dashes + 1)); done
if [ "$dashes" -ge $(($# - 1)) ]; then
  echo "usage: sbatch study.sbatch SHEET DIR [OPTION OF ATLAS...] -- --by COLUMN [OPTION OF CONTRAST...]" >&2
  exit 2
fi
mkdir -p "$2"
launch atlas --samples "$1" -o "$2/atlas" "${arguments[@]:2:dashes-2}"
launch contrast --samples "$1" --atlas "$2/atlas" -o "$2/contrast" "${arguments[@]:dashes+1}"
