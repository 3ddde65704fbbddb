#pragma once

#include "kernels/codes.hpp"

namespace aitch {

/// Some codes, the *columns*, packed so that their gaps to many queries come quickly. Sparse columns keep their common
/// bins in the dense kernel and the rest in an inverted index; the gaps are the same either way.
class Panel {
 public:
  static constexpr size_t max_columns = 1 << 16;
  /// Callers hand over this many queries at a time, or fewer; the tile of gaps then stays in cache.
  static constexpr size_t max_queries = 60;
  /// A good number of columns for one panel.
  static size_t ideal_columns(bool sparse) { return sparse ? 2048 : 512; }

  Panel(const Codes& codes, std::span<const uint32_t> members);
  Panel(const Codes& codes, Range members);

  size_t size() const { return size_; }
  /// size(), padded.
  size_t stride() const { return offsets_.size(); }

  /// Resizes `out` and sets `out[i * stride() + j]` to the gap between `queries[which[i]]` and column j. Only the
  /// first `wanted` columns are sure to be set.
  void gaps(const Codes& queries, std::span<const uint32_t> which, Buffer<int32_t>& out,
            size_t wanted = max_columns) const;
  void gaps(const Codes& queries, Range which, Buffer<int32_t>& out) const;

 private:
  struct Posting {
    uint16_t column;
    int16_t value;
  };
  /// A bin's postings are `first` up to `end`; if `end` is 0, the bin is number `first` of the dense ones.
  struct Slot {
    int32_t bin = -1;
    uint32_t first = 0;
    uint32_t end = 0;
  };

  void index_sparse(const Codes& codes, std::span<const uint32_t> members);
  size_t slot_of(int32_t bin) const;

  size_t size_;
  size_t dense_bins_ = 0;
  Buffer<int16_t> strips_;
  Buffer<int32_t> offsets_;
  std::vector<Slot> slots_;  // open addressing
  Buffer<Posting> postings_;
};

/// Cuts all the codes, in order, into panels of ideal size.
std::vector<Panel> make_panels(const Codes& codes);

}  // namespace aitch
