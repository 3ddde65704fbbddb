#pragma once

#include "stages/atlas/heat.hpp"

namespace aitch {

/// The nodes in some number of clusters, none of them empty.
struct Split {
  size_t count = 0;
  std::vector<int32_t> clusters;  // of this rank's nodes
  double within = 0;              // the share of the edges' weight that lies within clusters
  double chance = 0;              // the same if edges were drawn at random, keeping each node's degree
};

/// Collective. K-medoids on the heat coordinates, after which nodes on a border join the cluster that the graph ties
/// them to. There are at least `count` nodes.
Split split_graph(const Context& context, const Graph& graph, const HeatCoordinates& heat, size_t count);

/// Collective. For each cluster up to `most` nodes, the nearest to its centre first. The first is its medoid.
std::vector<std::vector<int64_t>> typical_nodes(Communicator& comm, const Graph& graph, const HeatCoordinates& heat,
                                                const Split& split, size_t most);

}  // namespace aitch
