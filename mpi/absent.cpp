// Takes the place of program.cpp in a build without MPI.
#include "core/error.hpp"
#include "mpi/launcher.hpp"
#include "mpi/program.hpp"

namespace aitch {

int run_program(const std::function<void(const Launch&)>& work,
                const std::function<int(const Error&, bool)>& report) try {
  if (const Launcher launcher = Launcher::detect(); launcher.tasks != 1)
    launcher.refuse("this aitch was built without MPI");
  work({});
  return 0;
} catch (...) {
  return report(current_error(), true);
}

}  // namespace aitch
