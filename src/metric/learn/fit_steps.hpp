#pragma once

#include "metric/learn/fit.hpp"

/// What the three fits share.
namespace aitch {

/// A step's rows and chains are cut into at most this many blocks, whatever the ranks. A block is summed in floats on
/// one rank, and the blocks exactly.
inline constexpr size_t most_fit_blocks = 64;

/// The part of `total` rows or chains that one of `blocks` blocks takes.
inline Range block_share(size_t total, size_t blocks, size_t block) {
  return {static_cast<int64_t>(total * block / blocks), static_cast<int64_t>(total * (block + 1) / blocks)};
}

/// Exact sums of blocks' terms, which are far below 2^30. Unlike ExactSums, it adds a vector of terms at a time.
class BlockSums {
 public:
  explicit BlockSums(size_t count) : totals_(count) {}

  /// Adds `factor * terms[i]` to sum `first + i`.
  void add(size_t first, double factor, std::span<const float> terms) {
    kernels::add_rounded(std::span(totals_).subspan(first), factor, terms);
  }
  void add(size_t index, float term) { add(index, 1, {&term, 1}); }

  /// Collective.
  std::vector<double> totals(Communicator& comm) const;

 private:
  std::vector<double> totals_;
};

/// A step along `gradient`, scaled by its `curvature`, of at most 1.
inline double scaled_step(double gradient, double curvature, double rate) {
  return std::clamp(rate * gradient / curvature, -1.0, 1.0);
}

double root_mean_square(std::span<const double> values);

/// Completes `point` from the fit's parameters, and adds it to the trace.
void record_step(Fit& fit, TracePoint point);

/// A fit in a checkpoint, under names that start with `prefix`.
void store_fit(const Fit& fit, const std::string& prefix, StageState& state);
void restore_fit(const StageState& state, const std::string& prefix, Fit& fit);

}  // namespace aitch
