#pragma once

#include "graph/heat.hpp"

namespace aitch {

using kernels::Place;

/// Collective. Where the layout starts: the two leading directions of the heat coordinates, a little shaken.
std::vector<Place> starting_places(const Context& context, const Graph& graph, const HeatCoordinates& heat);

/// Collective. Moves this rank's nodes so as to lower UMAP's objective. All nodes step at once, each by the gradient at
/// the places of the epoch before, so the result does not depend on the ranks.
std::vector<Place> lay_out(const Context& context, const Graph& graph, std::span<const Place> start);

}  // namespace aitch
