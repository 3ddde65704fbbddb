# shellcheck shell=bash
# Sourced by the batch scripts. `launch ARGUMENT...` runs aitch on all the job's tasks, and requeues the job if aitch
# stopped with a checkpoint.
source "$(dirname "${BASH_SOURCE[0]}")/site.sh"

# A job that was submitted from the shell of a step inherits that step's CPUs and memory, which are not its own.
[ -z "${SLURM_STEP_ID:-}" ] || unset "${!SLURM_CPU_BIND@}"
[ -z "${SLURM_MEM_PER_NODE:-}" ] || [ -z "${SLURM_MEM_PER_CPU:-}" ] || unset SLURM_MEM_PER_NODE SLURM_MEM_PER_CPU
# Or srun would repeat the --export of sbatch, and the ranks would lack the modules that were just loaded.
export SLURM_EXPORT_ENV=ALL
# Some releases of srun ignore the job's --cpus-per-task, and would give a rank the memory of one CPU.
[ -z "${SLURM_CPUS_PER_TASK:-}" ] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK

launch() {
  local status=0 job=$SLURM_JOB_ID
  trap : USR1 # the signal is for the ranks
  # Ranks exit 75 moments apart. Killing the late ones, as some sites do by default, would change that code.
  srun --mpi="$AITCH_MPI_PLUGIN" --kill-on-bad-exit=0 --wait=60 "$AITCH_BINARY" "$@" || status=$?
  [ "$status" = 75 ] || return "$status"

  if [ "${SLURM_RESTART_COUNT:-0}" -ge "$AITCH_MOST_RESTARTS" ]; then
    echo "Not requeued after $AITCH_MOST_RESTARTS restarts. Submit it again, with a longer --time, to continue." >&2
    return 75
  fi
  # One task of an array has the array's own number, which would requeue them all.
  [ -z "${SLURM_ARRAY_TASK_ID:-}" ] || job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID
  echo "Requeueing job $job" >&2
  scontrol requeue "$job"
  return 75
}
