#pragma once

#include "batches/shifts.hpp"
#include "kernels/sparse_screen.hpp"
#include "search/hashed/cell_plan.hpp"
#include "similarity/similarity.hpp"

/// An index that outlives its job. It holds each distinct row once, as an *entry*, and a query reads only the entries
/// that it needs. So any rank can answer any query, and nothing here is collective.
namespace aitch {

/// A row fits in the better, the nearer this many entries are to it on average.
inline constexpr size_t fitting_neighbors = 10;

struct SavedRow {
  int64_t row;
  int64_t label;  // or -1
};

/// What an atlas knows of an entry; zeros in a plain index.
struct EntryFacts {
  PointTerms terms;
  float hubness = 0;
};

struct Entry {
  EntryFacts facts;
  std::vector<SavedRow> rows;  // its copies, ascending
};

/// Codes to screen entries by, with what their hubness adds to a gap.
struct ScreenedCodes {
  Codes codes;
  std::vector<int32_t> penalties;
};

/// A run of entries bin by bin, so that a query passes over the bins that it lacks.
struct PostingBlock {
  static constexpr size_t entries = 4096;
  /// In values. The rough gaps of longer ones could misplace more entries than a shortlist has to spare.
  static constexpr size_t longest_query = 400;

  SparseScreen::Transposed codes;
  std::span<const int32_t> penalties;
};

/// The entries, in the order of their cells. Reading throws InputError if they are damaged.
class EntryStore {
 public:
  virtual ~EntryStore() = default;
  /// Appends to both.
  virtual void read(Range range, Points& points, std::vector<Entry>& entries) const = 0;
  /// Replaces `screened` by the entries' sketches, if the plan scans those, or else by their whole codes.
  virtual void read_codes(Range range, bool sketches, ScreenedCodes& screened) const = 0;
  /// Only a large store of short, sparse entries has blocks. One lasts until the next read.
  virtual size_t blocks() const { return 0; }
  virtual PostingBlock read_block(size_t /*number*/) const { return {}; }
};

/// Appends the point that a code stands for. Rounding it gives that code again.
inline void append_unrounded(RowView<int16_t> code, Points& points) {
  const std::span<float> point = points.append_like(code);
  for (size_t i = 0; i < point.size(); ++i)
    point[i] = static_cast<float>(code.values[i]) * static_cast<float>(1 / code_scale);
}

/// The part of an index that is small, and is read whole.
struct IndexHead {
  Distance distance = Distance::angle;
  size_t point_bins = 0;
  bool sparse = false;
  int64_t entries = 0, rows = 0;
  size_t usual_k = 0;                 // of an answer
  size_t k = 0;                       // for which the plan reaches its recall
  std::vector<bool> used_bins;        // by any saved row
  std::vector<float> outlier_scores;  // of a sample of the entries, each among the others; ascending
  std::optional<CellPlan> plan;       // without one, all entries are scanned
  std::vector<int64_t> cell_starts;
  std::optional<Similarity> similarity;  // of an atlas
  std::optional<Shifts> shifts;          // of an atlas with batches
  double shallow_total = 0;              // a query with fewer counts is set against anchors that are thinned like it

  IndexHead() = default;
  explicit IndexHead(const NamedArrays& stored);
  NamedArrays stored() const;

  /// An atlas's distances need no more than codes, which take half the space.
  bool points_are_rounded() const { return similarity.has_value(); }

  /// What an entry's hubness adds to the gap between whole codes, or between sketches.
  int32_t penalty(float hubness, bool of_sketch) const;
};

}  // namespace aitch
