#include "mpi/program.hpp"

#include <cstdlib>

#include "aitch/transport.hpp"
#include "library/session_state.hpp"
#include "mpi/launcher.hpp"
#include "mpi/transport.hpp"

namespace aitch {

int run_program(const std::function<void(const Launch&)>& work,
                const std::function<int(const Error&, bool)>& report) try {
#ifdef AITCH_SIMULATED
  const Launcher launcher{"The simulator", 0, true};
#else
  const Launcher launcher = Launcher::detect();
#endif
  if (launcher.tasks == 1) {
    work({});
    return 0;
  }
#ifdef OPEN_MPI
  if (!launcher.speaks_to_open_mpi) launcher.refuse("MPI sees 1");
#endif
  MPI_Init(nullptr, nullptr);
  const auto comm = std::make_shared<Communicator>(mpi_communicator(MPI_COMM_WORLD));
  const auto session = [&](const SessionSettings& settings) {
    const auto alone = std::make_shared<Session::State>(settings, comm->size() > 1 ? comm : nullptr);
    return Session(alone->threads > 1 ? alone : std::make_shared<Session::State>(settings, comm));
  };
  int code = 0;
  const auto fail = [&](const Error& error, bool together) {
    code = report(error, comm->is_root() || !together);
    if (together) return;
    MPI_Abort(MPI_COMM_WORLD, code);
    std::_Exit(code);
  };
  try {
    if (comm->size() == 1 && launcher.tasks > 1) launcher.refuse("MPI sees 1");
    work({comm->is_root(), session});
  } catch (const SharedError& error) {
    fail(error, true);
  } catch (const RankError& error) {
    fail(error, false);
  } catch (...) {
    fail(current_error(), comm->transport().all_have_failed());
  }
  MPI_Finalize();
  return code;
} catch (...) {
  return report(current_error(), true);
}

}  // namespace aitch
