#include "aitch/mpi.hpp"
#include "api/session_state.hpp"
#include "mpi/transport.hpp"

namespace aitch {

struct MpiAccess {
  static Session::State& state_of(Session& session) { return *session.state_; }
};

Session mpi_session(MPI_Comm comm, const SessionSettings& settings) {
  if (settings.threads > 1) throw InputError("`threads` does not go with MPI, where each rank uses one core");
  Session session({settings.seed, 1, settings.memory});
  MPI_Comm own;
  MPI_Comm_dup(comm, &own);
  MpiAccess::state_of(session).ranks.reset(new Communicator(mpi_communicator(own)), [own](Communicator* ranks) mutable {
    delete ranks;
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized == 0) MPI_Comm_free(&own);
  });
  return session;
}

}  // namespace aitch
