#pragma once

#include <mpi.h>

#include "parallel/communicator.hpp"

namespace aitch {

/// The MPI back end. `handle` outlives the communicator, and serves nothing else.
Communicator mpi_communicator(MPI_Comm handle);

}  // namespace aitch
