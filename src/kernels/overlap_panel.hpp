#pragma once

#include "kernels/distance.hpp"

namespace aitch {

/// Some rows of shares, the *columns*, packed for total variation, chi-squared or Jensen-Shannon. Each of those is 1
/// less an *overlap* that only the bins used by both rows add to, so a query visits just its own non-zero bins. Common
/// bins are dense lines, and the rest an inverted index. Every term is rounded to a whole number, so sums are exact,
/// and a pair's key does not depend on the panel or on the layout.
class OverlapPanel {
 public:
  /// The key of two rows that share no bin. For Jensen-Shannon, keys follow the divergence, not its root.
  static constexpr int32_t disjoint_key = 1 << 24;
  static constexpr size_t strip_columns = 64;

  /// No key lies farther than this from the true one, if the two rows have this many non-zeros in all.
  static int32_t key_error(Distance kind, size_t entries);

  OverlapPanel(Distance kind, const Points& points, std::span<const uint32_t> members);

  size_t size() const { return masses_.size(); }

  /// Resizes `out` and sets `out[i * size() + j]` to the key between `queries[which[i]]` and column j.
  void keys(const Points& queries, std::span<const uint32_t> which, Buffer<int32_t>& out) const;

  /// A scaled share, and for Jensen-Shannon that times the logarithm of the share.
  struct Entry {
    float share, entropy;
  };
  /// A query's entry, and where the columns keep its bin: dense line `first` if `end` is 0, or else those postings.
  struct Visit {
    Entry entry;
    uint32_t first, end;
  };
  /// The columns' entries, in two arrays for the sake of vectors. Only Jensen-Shannon fills the second.
  struct Entries {
    Buffer<float> shares, entropies;
  };

 private:
  struct Slot {
    int32_t bin = -1;
    uint32_t first = 0, end = 0;  // as in Visit
  };

  size_t slot_of(int32_t bin) const;

  Distance kind_;
  std::vector<Slot> slots_;  // open addressing
  size_t lines_ = 0;
  Entries strips_;  // for each strip of columns, each dense line in turn
  Entries postings_;
  Buffer<uint32_t> posted_columns_;
  std::vector<int32_t> masses_;
};

}  // namespace aitch
