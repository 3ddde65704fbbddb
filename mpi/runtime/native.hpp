#pragma once

#include <mpi.h>

namespace aitch {

/// For the few files that hand a communicator to a library.
struct NativeCommunicator {
  MPI_Comm handle;
};

}  // namespace aitch
