# shellcheck shell=bash
# Your site's settings. Every script in this folder reads them, and no other needs a change.

# The modules that aitch was built with:
# module load gcc openmpi hdf5-mpi

# The partition and account. sbatch takes them from these variables, so also `source` this file before you submit.
# export SBATCH_PARTITION=compute SBATCH_ACCOUNT=my-project

# The plug-in, from `srun --mpi=list`, that your MPI was built for.
: "${AITCH_MPI_PLUGIN:=pmix}"

# A job that keeps stopping gives up after this many restarts.
: "${AITCH_MOST_RESTARTS:=50}"

# The program: this checkout's build, or else the one on the PATH.
: "${AITCH_BINARY:=$(command -v "$(dirname "${BASH_SOURCE[0]}")/../../build/aitch" || echo aitch)}"
