#pragma once

#include <cstdint>
#include <optional>

/// What SLURM's environment variables say. Nothing is collective.
namespace aitch::slurm {

/// Throws InputError if srun started several tasks and MPI sees one, as each would then do the whole job and write
/// the same files.
void require_joined_tasks(int mpi_ranks);

/// Whether MPI_Init would find no way to reach the other tasks, and abort with a message of its own.
bool lacks_mpi_plugin();

/// One rank's share of the memory that the job was given on this node.
std::optional<int64_t> bytes_per_rank(int ranks_on_node);

}  // namespace aitch::slurm
