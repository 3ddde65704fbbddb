#pragma once

#include "aitch/settings.hpp"
#include "core/row_source.hpp"

namespace aitch {

/// Generated histograms in classes. A row is a point z in 10 dimensions: its class's centre, from N(0, 1.5^2), plus
/// N(0, 1). Bin j, from 1, weighs exp(z . w_j) / sqrt(j), with w_j from N(0, 0.25^2), and counts are Poisson. A row
/// follows from its number, so a smaller corpus is the start of a larger one. Sparse if most counts are zero.
class SyntheticSource : public RowSource {
 public:
  explicit SyntheticSource(const SynthSettings& settings, uint64_t seed = 0);

  int64_t rows() const override { return settings_.rows; }
  size_t bins() const override { return settings_.bins; }
  bool sparse() const override { return sparse_; }
  int64_t entries() const override { return sparse_ ? rows() * row_entries_ : RowSource::entries(); }
  std::string name() const override { return "the synthetic corpus"; }
  size_t block_rows() const override { return std::max<size_t>(divide_up(1 << 17, bins()), 64); }
  Counts read(Range range) const override;

  int32_t label(int64_t row) const;

 private:
  SynthSettings settings_;
  uint64_t seed_;
  Points centres_;
  Points loadings_;  // a column for each bin: w_j, then -ln(j) / 2
  bool sparse_ = true;
  int64_t row_entries_ = 0;  // an estimate
};

}  // namespace aitch
