#pragma once

#include "tree/groups.hpp"

namespace aitch {

/// Collective. For each cluster up to `most` nodes, the nearest to its centre first. The first is its medoid. `points`
/// are unit vectors, one for each of this rank's nodes.
std::vector<std::vector<int64_t>> typical_nodes(Communicator& comm, const Graph& graph, const Points& points,
                                                const Groups& clusters, size_t most);

}  // namespace aitch
