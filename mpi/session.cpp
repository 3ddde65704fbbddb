#include "aitch/mpi.hpp"
#include "mpi/transport.hpp"

namespace aitch {

Session mpi_session(MPI_Comm comm, const SessionSettings& settings) { return {settings, mpi_transport(comm)}; }

}  // namespace aitch
