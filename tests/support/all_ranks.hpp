#pragma once

#include "parallel/communicator.hpp"

namespace aitch {

/// The ranks that are running this test: threads or MPI's, as tests/collective/main.cpp was started.
Communicator all_ranks();

}  // namespace aitch
