#pragma once

#include <functional>

#include "medoids/assigned_sample.hpp"
#include "parallel/context.hpp"
#include "parallel/shard.hpp"

namespace aitch {

/// Where one search for medoids stands. It is the same on all ranks, and all that is needed to resume.
struct SearchState {
  std::vector<int64_t> medoids;  // positions, by slot
  std::vector<int64_t> tried;    // at this level, ascending
  int64_t level = 0;
  int64_t round = 0;
  int64_t precise = 0;  // whether distances have proved too small for keys
  int64_t gained = 0;   // in the present epoch
};

/// Searches for the medoids of one shard. Everything is collective.
class MedoidSearch {
 public:
  /// Called after each round, with the state up to date.
  using AfterRound = std::function<void()>;

  MedoidSearch(const Context& context, const Shard& shard);

  /// Random, distinct medoids; fewer than `clusters` only if no more rows are distinct.
  SearchState start(size_t clusters, uint64_t key) const;

  /// Swap search, judged on ever larger samples and at last on all rows. A `quick` one stops after the first sample.
  void swap(SearchState& state, uint64_t key, bool quick, const AfterRound& after_round);

  /// The alternating method: assign the rows, move each medoid within its cluster, and repeat.
  void alternate(SearchState& state, const AfterRound& after_round);

  // These three are not collective.

  /// The rows that a quick search looks at.
  static size_t quick_sample_size(size_t rows, size_t clusters);
  const CostScale& scale() const { return scale_; }
  /// `precise` is that of a state.
  AssignedSample assign(std::vector<uint32_t> rows, Points medoids, bool precise);

 private:
  AssignedSample assign_sample(const SearchState& state, size_t members, uint64_t key);
  double mean_distance(const AssignedSample& sample) const;
  /// Makes the swaps with these candidates that lower the loss, and returns by how much, in costs.
  int64_t try_candidates(AssignedSample& sample, SearchState& state, std::span<const int64_t> positions) const;
  bool sweep_all_rows(AssignedSample& sample, SearchState& state, uint64_t key) const;
  bool try_promising_rows(AssignedSample& sample, SearchState& state, uint64_t key, int64_t epoch_rounds) const;

  const Context& context_;
  const Shard& shard_;
  CostScale scale_;
  std::vector<uint64_t> digests_;
};

}  // namespace aitch
