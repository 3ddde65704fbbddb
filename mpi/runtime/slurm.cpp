#include "runtime/slurm.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "core/error.hpp"
#include "runtime/native.hpp"

namespace aitch::slurm {
namespace {

bool is_set(const char* variable) { return std::getenv(variable) != nullptr; }

/// 0 if it is not set.
int64_t number(const char* variable) { return is_set(variable) ? std::strtoll(std::getenv(variable), nullptr, 10) : 0; }

/// 0 in a batch script, in an interactive shell, and under mpirun, where the step's tasks are its daemons.
int64_t tasks_of_this_program() {
  if (is_set("SLURM_PTY_PORT") || is_set("OMPI_COMM_WORLD_SIZE") || is_set("MPI_LOCALNRANKS")) return 0;
  return number("SLURM_STEP_NUM_TASKS");
}

}  // namespace

void require_joined_tasks(int mpi_ranks) {
  if (mpi_ranks > 1 || tasks_of_this_program() <= 1) return;
  throw InputError(
      fmt::format("SLURM started {} tasks, but MPI sees 1, so each would do the whole job alone. Use srun "
                  "--mpi=pmix, or the plug-in from srun --mpi=list that your MPI was built for. To run "
                  "separate one-rank jobs, unset SLURM_STEP_NUM_TASKS",
                  tasks_of_this_program()));
}

bool lacks_mpi_plugin() {
#ifdef OPEN_MPI
  return !is_set("PMIX_RANK") && !is_set("PMI_RANK");
#else
  return false;
#endif
}

std::optional<int64_t> bytes_per_rank(int ranks_on_node) {
  constexpr int64_t megabyte = 1 << 20;
  if (const int64_t node = number("SLURM_MEM_PER_NODE"); node > 0) return node * megabyte / ranks_on_node;
  const int64_t cpus =
      std::max({int64_t{1}, number("SLURM_CPUS_PER_TASK"), number("SLURM_CPUS_ON_NODE") / ranks_on_node});
  if (const int64_t cpu = number("SLURM_MEM_PER_CPU"); cpu > 0) return cpu * megabyte * cpus;
  return {};
}

}  // namespace aitch::slurm
