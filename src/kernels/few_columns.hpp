#pragma once

#include "kernels/codes.hpp"

namespace aitch {

/// The gaps of a Panel, for sparse columns that are too few to repay an inverted index. Each bin that they use gets a
/// line of all their values, and a query adds up its bins' lines without a branch.
class FewColumns {
 public:
  static constexpr size_t max_columns = 128, line_step = 64;

  explicit FewColumns(size_t bins) : line_of_bin_(bins) {}

  /// Replaces the columns, at a cost that does not grow with the bins.
  void assign(const Codes& codes, std::span<const uint32_t> members);

  /// Sets `out[j]`, of max_columns, to the gap between one query and column j.
  void gaps(RowView<int16_t> query, int32_t offset, std::span<int32_t> out) const;

 private:
  std::vector<uint32_t> line_of_bin_;  // line 0 is all zeros
  std::vector<int32_t> used_bins_;
  Buffer<int16_t> lines_;
  Buffer<int32_t> offsets_;  // padded to the width of a line
};

}  // namespace aitch
