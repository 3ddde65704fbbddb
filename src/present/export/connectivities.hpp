#pragma once

#include <functional>
#include <span>

#include "aitch/atlas.hpp"

namespace aitch {

/// Gives each row's neighbours and their distances, the nearest first, to its argument. The rows may be in any order.
using NeighborScan =
    std::function<void(const std::function<void(int32_t, std::span<const int32_t>, std::span<const float>)>&)>;

/// The rows of fuzzy_connectivities, one band after another. Each band costs one more scan, and holds `most_edges`, or
/// one row's. Not collective.
void for_each_band_of_connectivities(int32_t rows, const NeighborScan& scan, size_t most_edges,
                                     const std::function<void(const SparseGraph&)>& visit);

}  // namespace aitch
