#pragma once

#include "graph/heat.hpp"
#include "tree/samples.hpp"

namespace aitch {

/// On any one level of a tree.
inline constexpr size_t max_clusters_in_tree = 2000;

/// The clusters that aitch chooses, from which any other number of them is made.
struct NaturalClusters {
  Pieces pieces;
  Groups islands, clusters;
  std::vector<int32_t> island_of_cluster;
  std::vector<bool> is_noise;  // the graph alone would have cut the cluster
  Distances distances;
};

/// Collective. Islands are always parted. Each is then cut as far as that raises split_score, and the counts bear it
/// out.
NaturalClusters find_natural_clusters(const Context& context, const Graph& graph, const HeatCoordinates& heat,
                                      const NodeCounts& counts, double resolution);

/// Any number of clusters: fewer by merging the natural ones, and more by cutting them, those that are noise last.
/// It keeps references to its arguments, and everything is collective.
class ClusterLadder {
 public:
  /// Allows for at least `most` clusters, which are no more than the nodes.
  ClusterLadder(const Context& context, const Graph& graph, const HeatCoordinates& heat, const NaturalClusters& natural,
                size_t most);

  size_t most() const { return parts_.count; }
  /// A clustering for each of the `counts`.
  std::vector<Groups> with(std::span<const int64_t> counts) const;

 private:
  const Context& context_;
  const Graph& graph_;
  const HeatCoordinates& heat_;
  const NaturalClusters& natural_;
  Parts parts_;
  Merges merges_;
};

}  // namespace aitch
