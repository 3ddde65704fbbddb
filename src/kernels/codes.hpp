#pragma once

#include <cmath>

#include "core/rows.hpp"

namespace aitch {

/// Rows of length 1 or less are scaled by this and rounded, which leaves every gap within 31 bits.
inline constexpr double code_scale = 30000;

/// No code of this many non-zeros lies farther than this from its scaled point.
inline double rounding_error_of(size_t entries) { return 0.51 * std::sqrt(static_cast<double>(entries)); }

/// Rows as 16-bit integers. The *gap* between two codes is half their squared distance, give or take 1:
/// `offsets[a] + offsets[b] - dot(a, b)`. It is exact integer arithmetic, so no tiling or CPU changes it.
struct Codes {
  Rows<int16_t> rows;       // dense rows are padded to an even number of bins
  Buffer<int32_t> offsets;  // half the squared length, rounded up
  size_t most_entries = 0;  // non-zeros of the fullest row that was rounded here

  bool narrow = false;  // see narrowed()

  Codes() = default;
  Codes(size_t bins, bool sparse) : rows(sparse ? bins : round_up(bins, 2), sparse) {}

  size_t size() const { return offsets.size(); }

  /// Rounds `point * code_scale`. Its length is at most 1.
  void append(PointView point);

  void append(RowView<int16_t> code, int32_t offset) {
    rows.append(code);
    offsets.push_back(offset);
  }

  Codes take(std::span<const uint32_t> which) const {
    Codes taken(rows.bins, rows.sparse);
    taken.rows = rows.take(which);
    for (const uint32_t row : which) taken.offsets.push_back(offsets[row]);
    taken.most_entries = most_entries;
    taken.narrow = narrow;
    return taken;
  }

  void clear() {
    rows.clear();
    offsets.clear();
    most_entries = 0;
  }

  double rounding_error() const { return rounding_error_of(most_entries); }
};

inline constexpr double narrow_scale = 127;
/// Gaps between narrow codes are multiplied by this, to fill more of their 31 bits.
inline constexpr int32_t narrow_gap_factor = 256;

/// They are taken modulo this and 1, since their dot products are summed in 16 bits.
inline constexpr int32_t narrow_gap_mask = (narrow_gap_factor << 16) - 1;

/// The same dense codes in 7 bits, two bins to an element. Their gaps come twice as quickly, and stand
/// for chords that are off by about 0.003. Signed values are first raised by a half, and reflected where they then pass
/// 0 or 1. That keeps small differences, but a value near 1 or -1 looks like 0.
Codes narrowed(const Codes& codes, bool is_signed = false);

/// One gap, the slow way.
int32_t gap_between(const Codes& a, size_t row_a, const Codes& b, size_t row_b);

Codes quantize(const Points& points, Range range);
Codes quantize(const Points& points, std::span<const uint32_t> which);
inline Codes quantize(const Points& points) { return quantize(points, {0, static_cast<int64_t>(points.size())}); }

}  // namespace aitch
