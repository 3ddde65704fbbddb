#pragma once

#include "contrast/design.hpp"

namespace aitch {

/// Least squares for a design. The blocks' means are taken off first; the adjustments and then the tested columns are
/// kept as orthonormal vectors, with a value for each observation. Nothing is collective.
class LinearModel {
 public:
  explicit LinearModel(const Design& design);

  /// The name of what leaves some tested column with nothing of its own; empty if nothing does.
  const std::string& confounder() const { return confounder_; }
  size_t block_count() const { return block_sizes_.size(); }
  std::span<const double> block_sizes() const { return block_sizes_; }
  int64_t residual_df() const { return std::ssize(blocks_) - std::ssize(block_sizes_) - std::ssize(basis_); }

  /// The adjustments' vectors, and then the tested ones.
  const Rows<double>& basis() const { return basis_; }
  /// How many vectors each adjustment has.
  const std::vector<size_t>& adjustment_dfs() const { return adjustment_dfs_; }
  size_t first_tested() const { return first_tested_; }
  size_t tested_df() const { return basis_.size() - first_tested_; }

  /// Leaves the residuals in `values`, and gives their coordinates along the tested vectors.
  void fit(std::span<double> values, std::span<double> coordinates) const;
  /// Turns such coordinates into the coefficients of the tested columns.
  void to_coefficients(std::span<double> coordinates) const;
  /// Makes `vectors` orthonormal, and at right angles to the blocks and the adjustments. Those with nothing left are 0.
  void orthonormalize(Rows<double>& vectors) const;

 private:
  void take_off_blocks(std::span<double> values) const;
  /// Appends what is new in each of the columns, and says how many had anything.
  size_t extend(const Rows<double>& columns);

  std::vector<int32_t> blocks_;
  std::vector<double> block_sizes_;
  Rows<double> basis_, tested_on_basis_;
  std::vector<size_t> adjustment_dfs_;
  size_t first_tested_ = 0;
  std::string confounder_;
};

}  // namespace aitch
