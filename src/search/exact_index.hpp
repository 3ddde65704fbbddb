#pragma once

#include "core/neighbor.hpp"
#include "kernels/keys.hpp"

namespace aitch {

/// Exact search over the points of one rank. Integer keys screen the points, and only those that rounding could put
/// among the nearest are measured.
class ExactIndex {
 public:
  /// Keeps a reference to `points`; point i has position `first_position + i`. Points flagged in `left_out` are never
  /// neighbours.
  ExactIndex(Distance kind, const Points& points, int64_t first_position = 0, const std::vector<bool>& left_out = {});
  /// The same for points at any `positions`, which it also keeps a reference to.
  ExactIndex(Distance kind, const Points& points, std::span<const int64_t> positions, const std::vector<bool>& left_out)
      : ExactIndex(kind, points, 0, left_out) {
    positions_ = positions;
  }

  /// Packs the points once and for all, at half their memory again. That pays if there will be thousands of queries.
  /// It does nothing unless the distance follows the chord.
  void keep_panels();

  size_t size() const { return members_.size(); }

  /// The k nearest to each query in `range`. `own_positions`, if not empty, holds for each the position to pass over.
  NeighborLists search(const Points& queries, Range range, size_t k, std::span<const int64_t> own_positions = {}) const;

 private:
  class Screen;
  KeyPanel make_panel(KeyScale scale, size_t first_member) const;

  KeyScale scale_;
  const Points& points_;
  int64_t first_position_;
  std::span<const int64_t> positions_;
  std::vector<uint32_t> members_;
  size_t most_entries_ = 0;
  std::vector<KeyPanel> panels_;
};

}  // namespace aitch
