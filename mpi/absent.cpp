// Takes the place of program.cpp in a build without MPI.
#include "mpi/launcher.hpp"
#include "mpi/program.hpp"

namespace aitch {

std::optional<ExitCode> run_if_launched(const std::function<void(Communicator&)>& /*work*/,
                                        const std::function<void(const Error&)>& /*print*/) {
  if (const Launcher launcher = Launcher::detect(); launcher.tasks != 1) {
    launcher.refuse("this aitch was built without MPI");
  }
  return {};
}

}  // namespace aitch
