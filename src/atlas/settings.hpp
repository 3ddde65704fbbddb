#pragma once

#include "aitch/settings.hpp"

namespace aitch {

inline constexpr size_t usual_atlas_neighbors = 15;
inline constexpr size_t max_atlas_neighbors = 1000;
/// Each cluster takes two eigenvectors of the graph.
inline constexpr size_t max_atlas_clusters = 500;

}  // namespace aitch
