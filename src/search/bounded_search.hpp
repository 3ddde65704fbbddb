#pragma once

#include "core/neighbor.hpp"
#include "search/sketch.hpp"

namespace aitch {

/// Exact search for a few queries among dense unit rows that already have shadows. Shadows are never farther apart
/// than their rows, so most rows need not be measured.
struct BoundedSearch {
  Distance kind;
  const Points& points;
  int64_t first_position;
  const std::vector<bool>& left_out;
  const Sketcher& sketcher;
  const Codes& shadows;

  /// As ExactIndex::search.
  NeighborLists operator()(const Points& queries, std::span<const int64_t> own_positions, size_t k) const;
};

}  // namespace aitch
