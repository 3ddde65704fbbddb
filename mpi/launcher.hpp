#pragma once

#include <cstdint>
#include <string>

namespace aitch {

/// What the environment says of the program that started this process. It needs no MPI.
struct Launcher {
  std::string name;   // such as "SLURM"; empty if there is none
  int64_t tasks = 1;  // copies of this program that it started; 0 if it does not say

  /// Open MPI's start-up can reach the other tasks. Without that it aborts, or gives each task a world of its own.
  bool speaks_to_open_mpi = false;

  static Launcher detect();

  /// Throws InputError, since each task would do the whole job alone, and all would write the same files.
  [[noreturn]] void refuse(const std::string& cause) const;
};

}  // namespace aitch
