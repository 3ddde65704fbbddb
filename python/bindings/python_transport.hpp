#pragma once

#include "aitch/transport.hpp"
#include "casters.hpp"

namespace aitch::python {

/// Calls the methods of an aitch._ranks.Ranks, so that the package needs no MPI of its own. Call it with the GIL.
std::shared_ptr<Transport> transport_through(nb::handle ranks);

}  // namespace aitch::python
