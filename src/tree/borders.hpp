#pragma once

#include "graph/heat.hpp"
#include "tree/groups.hpp"

namespace aitch {

/// Collective. Clusters that are made of pieces have rough borders. A node on one joins the neighbouring cluster whose
/// centre is nearest in `heat` coordinates, if they are given, and then the one to which the graph ties it most. No
/// cluster empties, and no node leaves its group among the `parents`, if there are any.
void smooth_borders(const Context& context, const Graph& graph, const HeatCoordinates* heat, const Groups* parents,
                    Groups& clusters);

/// Collective. For each cluster up to `most` nodes, the nearest to its centre first. The first is its medoid.
std::vector<std::vector<int64_t>> typical_nodes(Communicator& comm, const Graph& graph, const HeatCoordinates& heat,
                                                const Groups& clusters, size_t most);

}  // namespace aitch
