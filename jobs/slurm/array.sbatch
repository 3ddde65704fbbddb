#!/usr/bin/env bash
# A job over seeds or settings. Task N leaves its results in DIR/N, and requeues itself as atlas.sbatch does. Without
# `atlas` in front, the job is `run`.
#   sbatch --array=0-9 jobs/slurm/array.sbatch atlas DIR seeds DATA [OPTION...]          task N has --seed N
#   sbatch --array=1-3 jobs/slurm/array.sbatch atlas DIR settings.txt DATA [OPTION...]   task N adds the options on line N
#SBATCH --job-name=aitch
#SBATCH --array=1-5
#SBATCH --ntasks=4
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=aitch-%A_%a.log
set -euo pipefail
# SLURM runs a copy of this script, so ask it where the original is.
source "$(dirname "$(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%o | sed -n '1{s/\.sbatch .*//;p}')")/launch.sh"

command=run
if [[ ${1:-} =~ ^(atlas|run)$ && ( ${3:-} = seeds || ( ${2:-} != seeds && ! -f ${2:-} ) ) ]]; then # else it names DIR
  command=$1
  shift
fi
folder=${1:?give DIR, then seeds or a file of settings, then DATA} varied=${2:?give seeds or a file of settings}
shift 2
task=$SLURM_ARRAY_TASK_ID
if [ "$varied" = seeds ]; then
  options=(--seed "$task")
else
  # xargs splits the line as a shell would, quotes included, and runs nothing in it.
  words=$(awk -v line="$task" 'NR == line' "$varied" | tr -d '\r' | xargs -r printf '%s\n')
  [ -n "$words" ] || { echo "$varied has no options on line $task; lines count from 1" >&2 && exit 2; }
  mapfile -t options <<<"$words"
fi
mkdir -p "$folder"
launch "$command" "$@" "${options[@]}" -o "$folder/$task"
