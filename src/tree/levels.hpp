#pragma once

#include "tree/clusters.hpp"

namespace aitch {

/// What ties a cluster to its siblings.
struct Evidence {
  double tied_share = 0;  // of the weight of its edges
  bool apart = true;      // or else it shades into them
};

struct Level {
  std::vector<int32_t> of_leaf;
  std::vector<Evidence> evidence;  // for each cluster
};

/// Clusters within clusters.
struct Tree {
  Groups leaves;
  std::vector<Level> levels;  // from coarse to fine; the last has the leaves
  size_t chosen = 0;
};

/// Collective. The tree round some `chosen` clusters. Above them are groups of clusters that are alike, and beneath
/// them the parts of each that has a structure of its own.
Tree grow_tree(const Context& context, const Graph& graph, const NodeCounts& counts, const NaturalClusters& natural,
               const Groups& chosen);

}  // namespace aitch
