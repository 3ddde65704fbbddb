#pragma once

#include "kernels/distance.hpp"

namespace aitch {

/// Whole rows of a distance matrix, as accurate as distance(). Among the columns themselves the matrix is exactly
/// symmetric, with a zero diagonal.
class DistanceRows {
 public:
  /// Keeps a reference to `columns`.
  DistanceRows(Distance kind, const Points& columns);

  /// A dense row for each of `rows`, which have the columns' layout.
  Points of(const Points& rows) const;

 private:
  void by_shared_bins(PointView row, std::span<float> out) const;

  Distance kind_;
  const Points& columns_;
  // For sparse points whose distance follows the chord: the inverted index, and squared lengths.
  Points by_bin_;
  std::vector<double> squares_;
};

}  // namespace aitch
