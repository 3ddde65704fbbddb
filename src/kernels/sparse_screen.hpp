#pragma once

#include "kernels/codes.hpp"

namespace aitch {

/// Finds the small gaps between some sparse codes, the *columns*, and other codes that pass by, in a third of a Panel's
/// time. Its gaps are *rough*: each product is rounded, so that the sums fit in 16 bits. A rough gap is the same from
/// either end, whatever the other columns are. A bin that many columns use has a *line* of all their values, and any
/// other has postings.
class SparseScreen {
 public:
  static constexpr size_t max_columns = 4096;
  /// With more in a passing row, rounding could carry a sum out of its bits. All its gaps are then given as 0.
  static constexpr size_t max_entries = 4096;
  /// Above this share of the columns, a bin's postings cost more than its line.
  static constexpr double line_share = 0.04;

  /// The most by which a rough gap is off, if one of the two codes has this many entries.
  static int32_t error_of(size_t entries) {
    return static_cast<int32_t>(std::min(entries, max_entries) / 2 + 2) << rough_bits;
  }

  struct Posting {
    uint16_t column;
    int16_t value;
  };

  /// Some codes, bin by bin.
  struct Transposed {
    std::span<const int32_t> offsets, bins;
    std::span<const uint32_t> ends;  // of each bin's postings
    std::span<const Posting> postings;
  };

  struct Near {
    uint32_t column;
    int32_t gap;
  };

  /// For each column, the largest gap that it wants. At first it wants none.
  class Limits {
   public:
    explicit Limits(size_t columns) : sums_(round_up(columns, strip), INT16_MIN) {}
    void set(size_t column, int32_t limit) { sums_[column] = sum_of(limit); }

   private:
    friend SparseScreen;
    std::vector<int16_t> sums_;
  };

  explicit SparseScreen(size_t bins) : places_(bins) {}

  /// It lasts until the next call, and the screen has no columns meanwhile. The cost does not grow with the bins.
  Transposed transposed(const Codes& codes, std::span<const uint32_t> members);

  /// Replaces the columns. If `wanted` is not empty, passing rows may use only the bins for which it holds 1.
  void assign(const Transposed& columns, std::span<const uint8_t> wanted = {});
  void assign(const Codes& codes, std::span<const uint32_t> members) { assign(transposed(codes, members)); }

  /// Calls `visit(row)` for each of `rows`, in order. It may use the two functions below, on that row.
  template <class Visit>
  void pass(const Codes& codes, Range rows, Visit visit) {
    for (size_t first = rows.first; first < rows.end; first += tile_rows) {
      const Range tile = batch_at(first, tile_rows, rows.end);
      add_lines(codes, tile);
      for (size_t i = 0; i < tile.size(); ++i) {
        add_postings(i, codes.rows[first + i].size());
        visit(first + i);
      }
    }
  }

  /// The columns whose gap and `penalty` together are within `limit` or within their own. The gaps leave out the
  /// penalty, which is rounded down. They can be a little below 0.
  std::span<const Near> near(int32_t limit, const Limits& limits, int32_t penalty = 0);

  /// The least limit that `count` of the columns are within, or all if they are fewer.
  int32_t limit_for(size_t count) const;

  // For the kernels.
  static constexpr size_t strip = 128;  // columns, whose sums stay in registers
  struct Term {
    uint32_t line;
    uint32_t value_twice;
  };

 private:
  // A sum is a gap without its low bits, less the middle of the 55,000 values that those can have.
  static constexpr int rough_bits = 15;
  static constexpr int32_t middle = 28000;
  static constexpr size_t tile_rows = 240;

  struct Visit {
    uint32_t list;
    int32_t value;
  };

  static int16_t sum_of(int32_t gap) {
    return static_cast<int16_t>(std::clamp<int32_t>((gap >> rough_bits) - middle, INT16_MIN, INT16_MAX));
  }
  static int32_t gap_of(int32_t sum) { return (sum + middle) * (1 << rough_bits); }

  size_t sums_stride() const { return stride_ + 32; }  // rows that lay a power of 2 apart would crowd the cache
  void clear();
  void add_lines(const Codes& codes, Range tile);
  void add_postings(size_t place, size_t entries);

  size_t columns_ = 0, stride_ = 0, line_count_ = 0;
  std::vector<int32_t> places_;  // of each bin: its line, or the negative of the number of its list, or 0
  std::vector<int32_t> placed_bins_;
  Buffer<int16_t> lines_;            // strip by strip; line 0 holds the columns' offsets
  std::vector<uint32_t> list_ends_;  // of the lists of postings, which count from 1
  Buffer<Posting> postings_;

  struct {
    std::vector<int32_t> offsets, bins;
    std::vector<uint32_t> ends;
    Buffer<Posting> postings;
  } transposed_;

  // Of the tile in hand.
  Buffer<Term> terms_;
  Buffer<Visit> visits_;
  std::vector<uint32_t> term_ends_, visit_ends_;
  std::vector<int16_t> starts_;
  Buffer<int16_t> sums_;
  int16_t* row_sums_ = nullptr;
  Buffer<Near> near_;
};

}  // namespace aitch
