#!/usr/bin/env bash
# A scaling study on generated rows of 200 bins. It runs on each number of ranks in turn, inside one allocation, so
# --ntasks is the largest of them. Draw it with `perf/scaling_plots.py DIR`. Without `atlas` in front, it times `run`.
#   sbatch --ntasks=256 jobs/slurm/scaling.sbatch atlas DIR strong 20000000 16,64,256 [OPTION...]   that many rows in all
#   sbatch --ntasks=256 jobs/slurm/scaling.sbatch atlas DIR weak 100000 16,64,256 [OPTION...]       that many for each rank
#SBATCH --job-name=aitch-scaling
#SBATCH --ntasks=8
#SBATCH --time=4:00:00
#SBATCH --output=aitch-%j.log
set -euo pipefail
# SLURM runs a copy of this script, so ask it where the original is.
source "$(dirname "$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o | sed -n '1{s/\.sbatch .*//;p}')")/launch.sh"

command=run
if [[ ${1:-} =~ ^(atlas|run)$ && ${3:-} =~ ^(strong|weak)$ ]]; then
  command=$1
  shift
fi
if [ $# -lt 4 ] || [[ ! $2 =~ ^(strong|weak)$ || ! $3 =~ ^[1-9][0-9]*$ || ! $4 =~ ^[1-9][0-9]*(,[1-9][0-9]*)*$ ]]; then
  echo "usage: sbatch scaling.sbatch [atlas|run] DIR strong|weak ROWS RANKS,RANKS... [OPTION...]" >&2
  exit 2
fi
folder=$1 study=$2 rows=$3 counts=$4
shift 4
mkdir -p "$folder"
for ranks in ${counts//,/ }; do
  if [ -e "$folder/$ranks/summary.json" ]; then
    echo "$folder/$ranks is already timed, and is kept; give another DIR to time it again" >&2
    continue
  fi
  total=$rows
  [ "$study" = strong ] || total=$((rows * ranks))
  corpus=$folder/corpus-$total.h5
  [ -e "$corpus" ] || srun --mpi="$AITCH_MPI_PLUGIN" "$AITCH_BINARY" synth -o "$corpus" --rows "$total" --bins 200
  nodes=$(((ranks * SLURM_JOB_NUM_NODES + SLURM_NTASKS - 1) / SLURM_NTASKS)) # as full as in the largest run
  timed=$folder/unfinished-$SLURM_JOB_ID-$ranks # a run that resumed would time only its last part
  srun --mpi="$AITCH_MPI_PLUGIN" --nodes="$nodes" --ntasks="$ranks" "$AITCH_BINARY" \
    "$command" "$corpus" -o "$timed" --threads 1 "$@"
  mv --no-target-directory "$timed" "$folder/$ranks"
done
