#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>

#include "core/buffer.hpp"

namespace aitch {

struct Neighbor {
  float distance = std::numeric_limits<float>::infinity();
  int32_t unused = 0;  // padding, spelt out so that saved bytes are defined
  int64_t position = -1;

  Neighbor() = default;
  Neighbor(float distance, int64_t position) : distance(distance), position(position) {}

  bool found() const { return position >= 0; }
  bool operator==(const Neighbor&) const = default;
  bool operator<(const Neighbor& other) const {
    return distance != other.distance ? distance < other.distance : position < other.position;
  }
};

/// For each of some queries, the k nearest that it has been offered: by distance, then by position.
class NeighborLists {
 public:
  NeighborLists() = default;
  NeighborLists(size_t queries, size_t k) : k_(k), entries_(queries * k) {}

  size_t k() const { return k_; }
  size_t size() const { return k_ == 0 ? 0 : entries_.size() / k_; }
  std::span<const Neighbor> operator[](size_t query) const { return {&entries_[query * k_], k_}; }
  std::span<Neighbor> entries() { return entries_; }
  std::span<const Neighbor> entries() const { return entries_; }
  bool full(size_t query) const { return (*this)[query].back().found(); }

  /// The order of offers does not matter. A row that is offered twice keeps its lesser distance: the two may differ
  /// in their last bits, if one comes from a checkpoint of another type of CPU.
  void offer(size_t query, Neighbor neighbor) {
    Neighbor* list = &entries_[query * k_];
    if (!(neighbor < list[k_ - 1])) return;
    size_t place = 0;
    while (place + 1 < k_ && list[place].found() && list[place].position != neighbor.position) ++place;
    if (!(neighbor < list[place])) return;
    for (; place > 0 && neighbor < list[place - 1]; --place) list[place] = list[place - 1];
    list[place] = neighbor;
  }
  /// Saying that no row is among them twice saves time.
  void offer(size_t query, std::span<const Neighbor> neighbors, bool distinct = false) {
    if (std::min(k_, neighbors.size()) > longest_inserted) return merge(query, neighbors, distinct);
    for (const Neighbor neighbor : neighbors) offer(query, neighbor);
  }

 private:
  static constexpr size_t longest_inserted = 48;  // one by one, longer lists would cost the square of their length

  void merge(size_t query, std::span<const Neighbor> neighbors, bool distinct);

  size_t k_ = 0;
  Buffer<Neighbor> entries_;
};

}  // namespace aitch
