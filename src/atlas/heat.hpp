#pragma once

#include "atlas/spectrum.hpp"

namespace aitch {

/// The eigenvectors that every atlas keeps serve for up to this many clusters.
inline constexpr size_t usual_most_clusters = 40;

/// Lebanon's diffusion kernel on the data's own manifold. For K clusters, heat spreads for the time at which the K-th
/// eigenvector has fallen to 1/e, and a node's coordinates are what is left of each eigenvector, as a unit vector.
struct HeatCoordinates {
  std::vector<double> eigenvalues;
  size_t most_clusters = 0;
  Points coordinates;    // of this rank's nodes, for `most_clusters`
  int64_t products = 0;  // that the solve took

  /// The coordinates for fewer clusters.
  Points for_clusters(size_t clusters) const;
};

/// The `most_clusters` that serves for this many. It follows from the count alone, so that asking for a number of
/// clusters gives the very split that was tried.
size_t most_clusters_solved_for(size_t clusters);

/// Collective.
HeatCoordinates heat_coordinates(const Context& context, const Graph& graph, size_t most_clusters);

}  // namespace aitch
