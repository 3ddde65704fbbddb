#pragma once

#include <mpi.h>

#include "aitch/aitch.hpp"

#pragma GCC visibility push(default)

namespace aitch {

/// A session on the ranks of `comm`, which it duplicates; destroy it and its indexes before MPI_Finalize.
///
/// This and every call of the session are collective. Each rank gives its own rows, which may be none, and gets their
/// results; rows are numbered through the ranks in order. A file is named by all ranks, and cut evenly among them.
/// Ranks that differ in their calls, files, settings or bins all throw SharedError. After RankError, call MPI_Abort.
Session mpi_session(MPI_Comm comm, const SessionSettings& settings = {});

}  // namespace aitch

#pragma GCC visibility pop
