#pragma once

#include "atlas/heat.hpp"

namespace aitch {

/// The nodes in some number of clusters, none of them empty.
struct Split {
  size_t count = 0;
  std::vector<int32_t> clusters;  // of this rank's nodes
  double within = 0;              // the share of the edges' weight that lies within clusters
  double chance = 0;              // the same if edges were drawn at random, keeping each node's degree
};

/// Collective. For each of `counts`, that many nodes by K-medoids on a sample of the heat coordinates. The ranks share
/// out the counts, of which none is more than the nodes.
std::vector<std::vector<int64_t>> sample_medoids(const Context& context, const Graph& graph,
                                                 const HeatCoordinates& heat, std::span<const size_t> counts);

/// Collective. Gathers all nodes round these medoids and then round their clusters' centres. Last, nodes on a border
/// join the cluster that the graph ties them to.
Split split_graph(const Context& context, const Graph& graph, const HeatCoordinates& heat,
                  std::span<const int64_t> medoids);

/// Collective. For each cluster up to `most` nodes, the nearest to its centre first. The first is its medoid.
std::vector<std::vector<int64_t>> typical_nodes(Communicator& comm, const Graph& graph, const HeatCoordinates& heat,
                                                const Split& split, size_t most);

}  // namespace aitch
