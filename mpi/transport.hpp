#pragma once

#include <mpi.h>

#include "parallel/communicator.hpp"

namespace aitch {

/// The MPI back end. `handle` outlives the communicator, and serves nothing else.
std::shared_ptr<Transport> mpi_transport(MPI_Comm handle);
inline Communicator mpi_communicator(MPI_Comm handle) { return Communicator(mpi_transport(handle)); }

}  // namespace aitch
