#pragma once

#include <variant>

#include "core/rows.hpp"

namespace aitch {

/// Rows in a caller's memory, which outlives this. They are widened a block at a time, and never copied whole.
struct BorrowedMatrix {
  using Values = std::variant<const double*, const float*, const int8_t*, const int16_t*, const int32_t*,
                              const int64_t*, const uint8_t*, const uint16_t*, const uint32_t*, const uint64_t*>;

  /// The steps are counted in values.
  static BorrowedMatrix dense(Values values, int64_t rows, size_t bins, int64_t row_step, int64_t bin_step);
  /// CSR, whose bins may repeat or be out of order. Throws InputError if the arrays do not fit together.
  static BorrowedMatrix compressed(Values values, size_t value_count, std::span<const int32_t> indices,
                                   std::span<const int64_t> offsets, size_t bins);

  bool sparse() const { return !offsets.empty(); }
  int64_t entries() const { return sparse() ? std::ssize(indices) : rows * static_cast<int64_t>(bins); }
  /// As RowSource::read.
  Counts read(Range range) const;

  Values values;
  int64_t rows = 0;
  size_t bins = 0;
  int64_t row_step = 0, bin_step = 0;  // dense only
  std::span<const int32_t> indices;    // sparse only
  std::span<const int64_t> offsets;
};

}  // namespace aitch
