#pragma once

#include "graph/spectrum.hpp"

namespace aitch {

/// The eigenvectors serve for up to this many clusters.
inline constexpr size_t most_heat_clusters = 40;

/// Lebanon's diffusion kernel on the data's own manifold. For K clusters, heat spreads for the time at which the K-th
/// eigenvector has fallen to 1/e, and a node's coordinates are what is left of each eigenvector, as a unit vector.
struct HeatCoordinates {
  std::vector<double> eigenvalues;
  Points coordinates;    // of this rank's nodes, for most_heat_clusters
  int64_t products = 0;  // that the solve took

  /// The coordinates for fewer clusters.
  Points for_clusters(size_t clusters) const;
  /// The same a node at a time: how far each coordinate has faded by then, and one node's, in as much of `room`.
  std::vector<float> fading(size_t clusters) const;
  std::span<const float> of_node(size_t node, std::span<const float> fading, std::span<float> room) const;
};

/// Collective. See leading_eigenpairs for `spare_bytes`.
HeatCoordinates heat_coordinates(const Context& context, const Graph& graph, size_t spare_bytes = SIZE_MAX);

}  // namespace aitch
