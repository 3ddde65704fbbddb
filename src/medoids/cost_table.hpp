#pragma once

#include "kernels/swap_prices.hpp"
#include "medoids/cost_scale.hpp"

namespace aitch {

/// Coarse costs between one rank's rows of a sample, the *members*, and a growing pool of candidates. Once they are
/// held, every swap of any set of medoids from the pool is priced with no distance computed.
class CostTable {
 public:
  /// Candidates' numbers, by slot; at most 256.
  using Medoids = std::vector<uint32_t>;

  /// Keeps a reference to `scale`. Costs are cut off at `ceiling`. Totals fit 31 bits for up to half a million members.
  CostTable(const CostScale& scale, std::vector<uint32_t> rows, double ceiling);

  std::span<const uint32_t> rows() const { return rows_; }
  size_t size() const { return size_; }
  uint16_t cost(size_t member, size_t candidate) const {
    constexpr size_t width = kernels::block_candidates;
    return blocks_[candidate / width][member * width + candidate % width];
  }

  void append(const Points& candidates);

  /// The slot of each member's nearest medoid.
  std::vector<int32_t> nearest_slots(const Medoids& medoids);

  /// For each set of medoids in turn, this rank's part of the total cost if candidate c took slot s, at
  /// `s * size() + c`. The sets are equally large.
  std::vector<uint32_t> price_swaps(std::span<const Medoids> sets);

 private:
  /// The members with their ceilings, cluster by cluster.
  struct Clusters {
    Buffer<kernels::Ceilings> members;
    std::vector<size_t> ends;
  };

  Clusters assign(const Medoids& medoids);

  const CostScale& scale_;
  std::vector<uint32_t> rows_;
  float per_cost_;
  size_t size_ = 0;
  std::vector<Buffer<uint16_t>> blocks_;
  std::vector<Buffer<uint16_t>> columns_;  // of the candidates that have been medoids
};

}  // namespace aitch
