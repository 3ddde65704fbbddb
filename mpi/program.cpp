#include "mpi/program.hpp"

#include <cstdlib>

#include "mpi/launcher.hpp"
#include "mpi/transport.hpp"

namespace aitch {
namespace {

/// Errors should reach all ranks together. If one did not, this finds out where the others would have hung.
bool all_ranks_failed(MPI_Comm spare) {
  constexpr double patience_seconds = 10;
  MPI_Request request;
  MPI_Ibarrier(spare, &request);
  int arrived = 0;
  for (const double deadline = MPI_Wtime() + patience_seconds; arrived == 0 && MPI_Wtime() < deadline;) {
    MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
  }
  return arrived != 0;
}

}  // namespace

std::optional<ExitCode> run_if_launched(const std::function<void(Communicator&)>& work,
                                        const std::function<void(const Error&)>& print) {
#ifdef AITCH_SIMULATED
  const Launcher launcher{"The simulator", 0, true};
#else
  const Launcher launcher = Launcher::detect();
#endif
  if (launcher.tasks == 1) return {};
#ifdef OPEN_MPI
  if (!launcher.speaks_to_open_mpi) launcher.refuse("MPI sees 1");
#endif
  MPI_Init(nullptr, nullptr);
  MPI_Comm spare;
  MPI_Comm_dup(MPI_COMM_WORLD, &spare);
  Communicator comm = mpi_communicator(MPI_COMM_WORLD);
  ExitCode code = ExitCode::done;
  try {
    if (comm.size() == 1 && launcher.tasks > 1) launcher.refuse("MPI sees 1");
    work(comm);
  } catch (...) {
    const Error error = current_error();
    code = error.code();
    const bool together = all_ranks_failed(spare);
    if (comm.is_root() || !together) print(error);
    if (!together) {
      MPI_Abort(MPI_COMM_WORLD, static_cast<int>(code));
      std::_Exit(static_cast<int>(code));
    }
  }
  MPI_Finalize();
  return code;
}

}  // namespace aitch
