#pragma once

#include <functional>

#include "tree/pieces.hpp"

/// Trees that are built by merging groups two at a time. Every rank does the same, and nothing here is collective.
namespace aitch {

inline constexpr int64_t fewest_in_cluster = 5;

/// The merged group keeps the number `kept`.
struct Merge {
  int32_t kept, absorbed;
  double tie = 0;                         // the weight between the two
  double volume = 0, volume_product = 0;  // of the two
  bool takes_scrap = false;               // one of the two is too small for a cluster
  double height = 0;                      // in a tree by distance
};
using Merges = std::vector<Merge>;

/// For each of `count` groups, what it has become after the `merges`, numbered from 0.
std::vector<int32_t> after_merges(size_t count, std::span<const Merge> merges);

/// The smallest islands that cover the graph.
Merges merge_into_islands(GroupGraph graph, std::vector<double> seams);

/// Merges the groups that have the same of the `parents`, those first whose ties exceed chance by most, beside what
/// ties each to itself. That lets small groups stay beside large ones. With `own_chance`, each parent is taken for a
/// graph of its own. Scraps go before all: groups of under fewest_in_cluster nodes and, with `own_chance`, of under a
/// twentieth of their parent.
Merges merge_siblings(GroupGraph graph, std::span<const int32_t> parents, bool own_chance);

/// What each group becomes, after those of the merges above that take in scraps.
std::vector<int32_t> without_scraps(const GroupGraph& graph, std::span<const int32_t> parents, bool own_chance);

/// The squared distances between the groups' profiles.
using Distances = Rows<double>;

/// Merges all groups, as merge_siblings does. Chance counts for more between groups that are unlike, which orders those
/// that no edge joins.
Merges merge_all(const GroupGraph& graph, Distances distances);

/// Merges the groups that have the same of the `parents`, by the plain strength of their ties, and then by distance.
/// The parts of one cloud then meet before any of them meets another.
Merges merge_closest(const GroupGraph& graph, std::span<const int32_t> parents, Distances distances);

/// Average linkage.
Merges merge_by_distance(Distances distances);

/// The graph's assortativity, with a reward for finer clusters; at `resolution` 0.5 it is modularity. `within` is the
/// share of the weight that lies within clusters, and `chance` the same if edges were drawn at random.
double split_score(double within, double chance, double resolution);

/// How many of the `merges` give the best score and leave no scraps, in a graph of this `volume` that starts at
/// `within` and `chance`.
size_t best_merge_count(std::span<const Merge> merges, double volume, double within, double chance, double resolution);

}  // namespace aitch
