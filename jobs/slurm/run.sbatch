#!/usr/bin/env bash
# The paper's pipeline. It saves a checkpoint five minutes before its time limit, and requeues itself until it is done.
#   sbatch [--nodes=4 --ntasks=128 --time=8:00:00] jobs/slurm/run.sbatch DATA -o DIR [any option of aitch run]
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

launch run "$@"
