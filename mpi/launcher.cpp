#include "mpi/launcher.hpp"

#include <unistd.h>

#include <filesystem>

#include <fmt/core.h>

#include "core/environment.hpp"
#include "core/error.hpp"

namespace aitch {
namespace {

/// Whether the step's task is an interactive shell, in which this program was typed. The tasks of a later srun inherit
/// the shell's SLURM_PTY_PORT, but have no terminal.
bool typed_in_a_step() {
  const int64_t task = environment_number("SLURM_TASK_PID");
  std::error_code unreadable;
  return in_environment("SLURM_PTY_PORT") && task != getpid() &&
         std::filesystem::read_symlink(fmt::format("/proc/{}/fd/0", task), unreadable).string().starts_with("/dev/pts");
}

}  // namespace

Launcher Launcher::detect() {
  // An mpirun comes before SLURM, as the tasks of its step are mpirun's daemons.
  if (const int64_t tasks = environment_number("OMPI_COMM_WORLD_SIZE")) return {"Open MPI's mpirun", tasks, true};
  if (in_environment("MPI_LOCALNRANKS")) return {"An mpiexec of the MPICH family", environment_number("PMI_SIZE")};
  if (const int64_t tasks = environment_number("MV2_COMM_WORLD_SIZE")) return {"MVAPICH's launcher", tasks};
  if (typed_in_a_step()) return {};
  const bool pmix = in_environment("PMIX_RANK");
  if (const int64_t tasks = environment_number("SLURM_STEP_NUM_TASKS")) {
    return {"SLURM", tasks, pmix || in_environment("PMI_RANK")};
  }
  if (pmix || in_environment("PMI_RANK") || in_environment("PALS_RANKID") || in_environment("ALPS_APP_PE")) {
    return {"A launcher", environment_number("PMI_SIZE"), pmix || in_environment("FLUX_JOB_ID")};
  }
  return {};
}

void Launcher::refuse(const std::string& cause) const {
  throw InputError(fmt::format(
      "{} started {} tasks, but {}, so each would do the whole job alone. {}", name,
      tasks > 0 ? std::to_string(tasks) : "several", cause,
      name == "SLURM" ? "With an aitch built for MPI, use srun --mpi=pmix, or the plug-in from srun --mpi=list that "
                        "your MPI was built for. To run separate jobs, unset SLURM_STEP_NUM_TASKS"
                      : "Use the mpirun of the MPI that aitch was built with; on one machine, aitch needs none"));
}

}  // namespace aitch
