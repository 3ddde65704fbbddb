#include "aitch/mpi.hpp"
#include "library/session_state.hpp"
#include "mpi/transport.hpp"

namespace aitch {

Session mpi_session(MPI_Comm comm, const SessionSettings& settings) {
  if (settings.threads > 1) throw InputError("`threads` does not go with MPI, where each rank uses one core");
  return Session(std::make_shared<Session::State>(settings, std::make_shared<Communicator>(mpi_communicator(comm))));
}

}  // namespace aitch
