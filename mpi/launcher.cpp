#include "mpi/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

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

/// One of the files that /proc has on a process; empty if it cannot be read.
std::string about(int64_t process, const char* name) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", process, name)).rdbuf();
  return text.str();
}

int64_t parent_of(int64_t process) {
  const std::string status = about(process, "status");
  const size_t place = status.find("\nPPid:");
  return place == std::string::npos ? 0 : std::stoll(status.substr(place + 6));
}

/// Whether this is part of a batch script and of no step. If sbatch was called in a step, it has that one's variables.
bool in_a_batch_script() {
  return about(parent_of(environment_number("SLURM_TASK_PID")), "cmdline").find(".batch]") != std::string::npos;
}

/// Whether the launcher's variables were meant for an MPI program, which then started this one. A shell between the
/// launcher and this program has no MPI, unless a profiler is preloaded into everything.
bool child_of_an_mpi_program() {
  const auto has_any = [](const std::string& text, std::initializer_list<const char*> parts) {
    return std::ranges::any_of(parts, [&](const char* part) { return text.find(part) != std::string::npos; });
  };
  for (int64_t process = getppid(); process > 1 && !in_environment("LD_PRELOAD"); process = parent_of(process)) {
    if (has_any(about(process, "maps"), {"/libmpi.", "/libmpi_", "/libmpi-", "/libmpich"})) return true;
    if (!has_any(about(process, "environ"), {"PMIX_RANK=", "PMI_RANK=", "SLURM_STEP_NUM_TASKS="}))
      break;  // the launcher
  }
  return false;
}

Launcher named_by_the_environment() {
  // An mpirun comes before SLURM, as the tasks of its step are mpirun's daemons.
  if (const int64_t tasks = environment_number("OMPI_COMM_WORLD_SIZE")) return {"Open MPI's mpirun", tasks, true};
  if (in_environment("MPI_LOCALNRANKS")) return {"An mpiexec of the MPICH family", environment_number("PMI_SIZE")};
  if (const int64_t tasks = environment_number("MV2_COMM_WORLD_SIZE")) return {"MVAPICH's launcher", tasks};
  if (typed_in_a_step() || in_a_batch_script()) return {};
  const bool pmix = in_environment("PMIX_RANK");
  if (const int64_t tasks = environment_number("SLURM_STEP_NUM_TASKS")) {
    return {"SLURM", tasks, pmix || in_environment("PMI_RANK")};
  }
  if (pmix || in_environment("PMI_RANK") || in_environment("PALS_RANKID") || in_environment("ALPS_APP_PE")) {
    return {"A launcher", environment_number("PMI_SIZE"), pmix || in_environment("FLUX_JOB_ID")};
  }
  return {};
}

}  // namespace

Launcher Launcher::detect() {
  const Launcher launcher = named_by_the_environment();
  return launcher.tasks != 1 && child_of_an_mpi_program() ? Launcher() : launcher;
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
