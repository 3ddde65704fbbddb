#pragma once

#include "graph/graph.hpp"

namespace aitch {

/// What a rank needs for each of its halo's copies, in any sweep of the graph.
inline constexpr size_t least_bytes_per_copy = 48;

/// Multiplies the columns of a block of vectors by a graph, a strip at a time.
///
/// In many dimensions a node's neighbours lie all over its cluster, so a rank with a small part of a cluster copies
/// nearly the whole of it at every step. Such ranks form *teams*. The members pool their nodes and share out the
/// columns, which leaves each about as many ghosts, but fewer columns of them. Everything is collective but the
/// accessors.
class Strips {
 public:
  /// Keeps a reference to the `graph`, whose edges get the given `weights`. `columns` is a multiple of the widest
  /// strip. Teams and wide strips are used as far as `spare_bytes` go, beyond least_bytes_per_copy; they change no bit.
  Strips(Communicator& comm, const Graph& graph, Buffer<float> weights, size_t columns, size_t spare_bytes);

  size_t team_size() const { return members_.size(); }
  /// The columns that a team works on at once.
  size_t columns() const { return width_ * members_.size(); }

  /// Takes so many columns of the `block`, from `first` on, as the current vectors.
  void take(const Points& block, size_t first);
  /// The next vectors are `a (graph * current) + b current + c previous`.
  void advance(double a, double b, double c);
  /// Puts the last two in the same columns of two blocks.
  void give(size_t first, Points& previous, Points& current) const;

 private:
  /// Pools the members' edges.
  void form_team(size_t size);
  /// The members' values, joined, and where each one's start.
  template <class T>
  std::pair<Buffer<T>, Partition> pooled(std::span<const T> mine) const;
  /// This rank's nodes, in the columns of one member after another.
  Buffer<float> parcels() const { return Buffer<float>(graph_.mine.size() * columns()); }
  /// A member's part of this rank's parcels, and its nodes' part of a strip.
  template <class T>
  std::span<T> parcel_of(int member, std::span<T> parcels) const;
  template <class T>
  std::span<T> nodes_of(int member, std::span<T> strip) const;

  Communicator& comm_;
  const Graph& graph_;
  size_t width_ = kernels::wide_strip;
  std::vector<int> members_;
  // The team's graph, unless this rank is alone.
  Buffer<int64_t> offsets_;
  Buffer<int32_t> ends_;
  std::optional<Halo> halo_;
  Buffer<float> weights_, current_, previous_;
};

}  // namespace aitch
