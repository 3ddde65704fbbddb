#!/usr/bin/env bash
# The paper's two figures, a corpus to each task; the task that ends last draws them. Export AITCH_DATA first.
#   perf/python.sh perf/paper/figures.py DIR --list       once, where there is a network: installs the peers
#   sbatch jobs/slurm/paper.sbatch DIR                    the short protocol
#   sbatch --array=0-13 jobs/slurm/paper.sbatch DIR --protocol full
# A task that meets the time limit continues from its last finished run when it is submitted again.
#SBATCH --job-name=aitch-paper
#SBATCH --array=0-7
#SBATCH --ntasks=8
#SBATCH --time=24:00:00
#SBATCH --output=aitch-paper-%A_%a.log
set -euo pipefail
# SLURM runs a copy of this script, so ask it where the original is.
here=$(dirname "$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o | sed -n '1{s/\.sbatch .*//;p}')")
source "$here/launch.sh"

export AITCH_BINARY
exec "$here/../../perf/python.sh" "$here/../../perf/paper/figures.py" "${@:?give DIR}" \
  --task "$SLURM_ARRAY_TASK_ID" --launcher "srun --mpi=$AITCH_MPI_PLUGIN"
