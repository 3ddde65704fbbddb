#pragma once

#include "core/neighbor.hpp"
#include "kernels/graph.hpp"
#include "parallel/context.hpp"
#include "parallel/halo.hpp"

/// The graph that is clustered and laid out. Its *nodes* are the distinct rows, numbered so that near ones have near
/// numbers: sweeps then stay in cache, and ranks share few edges. The numbers do not depend on the ranks.
namespace aitch {

/// Ranks hold whole blocks of this many nodes, so that a sum over a block has the same bits on any ranks.
inline constexpr size_t node_block = 256;

Partition node_owners(int64_t nodes, int ranks);

/// How many neighbours each of `nodes` brings into the graph, if the user's lists are `k` long.
size_t graph_neighbors(int64_t nodes, size_t k);

/// Collective. The node of each of this rank's rows, from their `leading_scores`: unit vectors in a few dimensions.
std::vector<int64_t> number_nodes(const Context& context, Points leading_scores);

/// Collective. Moves `width` values for each of `nodes` to its owner, and returns those of this rank's nodes, in order.
std::vector<int64_t> arrange_by_node(Communicator& comm, const Partition& owners, std::span<const int64_t> nodes,
                                     std::span<const int64_t> values, size_t width = 1);

/// How many of a row's neighbours are tied to it, given the nearest first. A gap that is wider than all the rest
/// of the list ends it, so that a group which is smaller than a list can still be apart.
size_t neighbors_before_gap(std::span<const Neighbor> nearest);

struct Tie {
  int64_t from, to, weight;
};

/// Sorts the ties, and adds up those with the same ends.
void merge_repeats(std::vector<Tie>& ties);

/// This rank's part of a symmetric graph with whole weights.
struct Graph {
  /// Collective. `neighbors` lists `length` nodes for each of this rank's, nearest first; a short list ends in -1. An
  /// edge weighs `length` less its place in the list, summed over both of its ends.
  Graph(Communicator& comm, Partition owners, std::span<const int64_t> neighbors, size_t length);
  /// Collective. `ties` are those that start at this rank's nodes, as merge_repeats leaves them. A node's tie to itself
  /// counts only in its degree.
  Graph(Communicator& comm, Partition owners, std::span<const Tie> ties);

  Partition owners;
  Range mine;
  Buffer<int64_t> offsets{0};
  Buffer<int32_t>
      ends;  // index this rank's nodes and then the halo's ghosts; a node's edges are in the order of numbers
  Buffer<float> weights;
  std::vector<int64_t> degrees;  // the weight of each node's edges
  int64_t volume = 0;            // of all nodes' degrees
  size_t length = 0;
  std::optional<Halo> halo;

  int64_t total() const { return owners.total(); }
  kernels::Edges edges() const { return {offsets, ends, weights}; }

 private:
  /// Collective. Given the far node of each edge.
  void connect(Communicator& comm, std::span<const int64_t> far_nodes);
};

}  // namespace aitch
