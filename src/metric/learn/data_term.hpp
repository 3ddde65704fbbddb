#pragma once

#include "core/rows.hpp"
#include "kernels/density.hpp"

namespace aitch {

/// The likelihood needs positive rows, so it sees (1 - smoothing) x + smoothing / bins.
inline constexpr double default_smoothing = 0.01;

/// The bins of a smoothed row that were not zero; all the others share one value. A row that uses over a quarter of
/// the bins holds them all instead, which is quicker, and lists none.
struct SmoothedRow {
  std::vector<int32_t> bins;
  std::vector<float> x;
  std::vector<float> log_x;
};

/// Smooths the filled rows of a sample as they are first asked for, so that a rank pays only for those it uses. Dense
/// and sparse rows give the same bits.
class SmoothedSample {
 public:
  /// Keeps a reference to `counts`. `bins` may exceed its own, which adds empty bins. `smoothing` is positive.
  SmoothedSample(const Counts& counts, double smoothing, size_t bins);

  size_t bins() const { return bins_; }
  /// What a zero becomes.
  double floor() const { return smoothing_ / static_cast<double>(bins_); }

  /// Numbers past the last row wrap around, so consecutive batches cycle through the sample.
  const SmoothedRow& row(size_t number);
  void copy_logs(size_t number, std::span<float> log_x);

 private:
  const Counts& counts_;
  double smoothing_;
  size_t bins_;
  std::vector<SmoothedRow> rows_;
};

/// The gradient of log q summed over smoothed rows, at a cost of O(non-zeros) a row and O(bins) a sum.
class DataTerm {
 public:
  /// Keeps a reference to `density`.
  DataTerm(const kernels::Density& density, double floor);

  void add(const SmoothedRow& row);
  /// Sets `sums`, which has an entry for each bin, to the sum over the rows added since the last call.
  void take(VolumeGradient<float>& sums);

 private:
  struct Bin {
    float alpha, log_lambda, inverse_alpha, floor_mass;
  };

  const kernels::Density& density_;
  std::vector<Bin> bins_;  // side by side, so that a sparse row's entry costs one cache miss
  float floor_, log_floor_;
  // For a row of zeros: lambda x^alpha, x / alpha^2, S and the sum of x / alpha.
  std::vector<float> floor_mass_, floor_x_, ones_;
  double floor_total_ = 0, floor_over_alpha_ = 0;

  // A sparse row adds to `sums_` only what it has above a row of zeros, and the rest through three numbers.
  VolumeGradient<float> sums_;
  float sparse_rows_ = 0, per_mass_ = 0, per_x_ = 0;
  kernels::WeighedPoint scratch_;
};

}  // namespace aitch
