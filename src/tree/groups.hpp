#pragma once

#include "graph/graph.hpp"

namespace aitch {

/// A group that keeps all but this share of its ties to itself is *apart*.
inline constexpr double apart_share = 0.1;

/// A bounded number of groups of a graph's nodes, none of them empty.
struct Groups {
  size_t count = 0;
  std::vector<int32_t> of_node;  // for this rank's nodes

  /// Each group g becomes `numbers[g]`. They leave no number out.
  Groups renumbered(std::span<const int32_t> numbers) const;
};

/// The graph between some groups, whole on every rank.
struct GroupGraph {
  /// Collective.
  GroupGraph(Communicator& comm, const Graph& graph, const Groups& groups);

  struct Group {
    int64_t nodes = 0;
    double volume = 0, inside = 0;                 // the weight of its nodes' edges, and of those that end in it too
    std::vector<std::pair<int32_t, double>> ties;  // to the others, by their numbers

    double tie_to(int32_t other) const;
  };
  std::vector<Group> groups;
  double volume = 0;

  size_t size() const { return groups.size(); }
  const Group& operator[](size_t group) const { return groups[group]; }

  /// The share of the weight that lies within groups, and the same if edges were drawn at random.
  std::pair<double, double> within_and_chance() const;

  /// Leaves `absorbed` with no nodes.
  void merge(int32_t kept, int32_t absorbed);
};

/// The weight that leaves a group, over what would if edges were drawn at random.
inline double leaving_share(double volume, double inside, double whole_volume) {
  return volume < whole_volume ? (volume - inside) / (volume * (1 - volume / whole_volume)) : 0;
}

/// The parts into which some groups cut others.
struct Parts : Groups {
  std::vector<int32_t> parents;  // for each part, ascending
};

/// Collective.
Parts cut_by(Communicator& comm, const Groups& parents, const Groups& pieces);

/// Collective. The same with no slivers: a piece stays only in the parent that has most of it, and its other nodes join
/// a neighbour's piece.
Parts pieces_within(Communicator& comm, const Graph& graph, const Groups& parents, const Groups& pieces);

/// Collective. For each of the `groups`, the one of the `others` that has most of its nodes.
std::vector<int32_t> main_overlaps(Communicator& comm, const Groups& groups, const Groups& others);

/// Collective. Each of this rank's nodes has one of the `labels`, which `owners` holds. Returns the ties that start at
/// this rank's labels, sorted, and each once.
std::vector<Tie> ties_between(Communicator& comm, const Graph& graph, std::vector<int64_t> labels,
                              const Partition& owners);

}  // namespace aitch
