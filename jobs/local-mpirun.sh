#!/usr/bin/env bash
# local-mpirun.sh RANKS PROGRAM [ARGUMENT...]: run on this one machine, as any user and on any number of cores.
# One rank is one thread too, unless the program is given --threads.
# These settings do not belong in a job for a real cluster.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
export OMPI_MCA_mpi_yield_when_idle=1  # ranks that share a core would otherwise spin through their time slices
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_ess_singleton_isolated=1
export OMPI_MCA_orte_top_session_dir=${TMPDIR:-/tmp}/ompi.$UID.$$  # jobs that share one race to remove it
ranks=$1
shift
if [ "$ranks" = 1 ]; then OMP_NUM_THREADS=1 exec "$@"; fi
exec mpirun --quiet -n "$ranks" "$@"
