#pragma once

#include "aitch/atlas.hpp"
#include "table/corpus.hpp"

namespace aitch {

inline constexpr size_t markers_per_cluster = 25;

/// Collective. Each cluster's best markers, by effect times the part of the level that other rows lack. That part is
/// small for a stop word or a housekeeping gene. `clusters` has one for each of this rank's rows, and -1 if it is
/// empty.
std::vector<std::vector<Marker>> find_markers(const Context& context, Corpus& corpus, std::span<const int32_t> clusters,
                                              size_t count);

}  // namespace aitch
