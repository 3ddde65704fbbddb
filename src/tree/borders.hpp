#pragma once

#include "graph/heat.hpp"
#include "tree/groups.hpp"

namespace aitch {

/// Collective. Clusters that are made of pieces have rough borders. A node on one joins the neighbouring cluster whose
/// centre is nearest in `heat` coordinates, if they are given, and then the one to which the graph ties it most. No
/// cluster empties, and no node leaves its group among the `parents`, if there are any. Each of the `clusterings` fares
/// as it would alone, but they share their sweeps and messages.
void smooth_borders(const Context& context, const Graph& graph, const HeatCoordinates* heat, const Groups* parents,
                    std::span<Groups* const> clusterings);

/// Collective. What GroupGraph::within_and_chance gives, for each of the `clusterings`.
std::vector<std::pair<double, double>> within_and_chance(const Context& context, const Graph& graph,
                                                         std::span<Groups* const> clusterings);

}  // namespace aitch
