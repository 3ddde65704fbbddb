#pragma once

#include <cmath>

#include "search/task.hpp"

namespace aitch {

struct PairProspects {
  double work = INFINITY;   // counted, for each row
  bool screened = false;    // by a SparseScreen, which suits many short rows
  bool beats_hash = false;  // it is likely to be less work than even an Index whose hash works well

  /// An index scans sparse rows that share more bins than most, and so does more work than it counts.
  bool beats(double index_work) const { return work / (screened ? 1.7 : 1) < index_work; }
};

/// Collective.
PairProspects prospects_of_all_pairs(const Context& context, const Shard& corpus, size_t k);

/// Collective. The graph of points of length 1 or less, by the gaps of their codes alone. Each pair is compared once,
/// for both of its ends. The lists are in no order, and hold squared chords, which are within about 3e-5.
NeighborLists compare_all_pairs(const Context& context, const Shard& corpus, size_t k, bool screened);

/// How many rows a SparseScreen lists for a row's `k` nearest.
inline size_t screened_for(size_t k) { return k + k / 4 + 10; }

/// Collective. Gives the exact answers of a graph that suits a SparseScreen, but for the few rows whose runners-up are
/// so close that rounding could hide one. Their lists stay empty.
void answer_by_all_pairs(SearchTask& task);

}  // namespace aitch
