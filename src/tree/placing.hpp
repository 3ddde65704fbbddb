#pragma once

#include "tree/clusters.hpp"

namespace aitch {

/// Collective. No edge tells a layout which islands are alike. This moves each island's starting `places` to its own
/// part of the map, beside those that are most like it.
void place_islands(Communicator& comm, const NaturalClusters& natural, std::span<kernels::Place> places);

}  // namespace aitch
