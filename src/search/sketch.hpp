#pragma once

#include "kernels/codes.hpp"
#include "kernels/distance.hpp"

namespace aitch {

/// Short codes for long rows: their coordinates along a few principal axes.
class Sketcher {
 public:
  /// Of a code beside its row, which is up to 2 from the centre, while a code's point may be only 1 long.
  static constexpr float shrink = 0.5;

  /// `basis` has an orthonormal axis in each column.
  Sketcher(Points basis, std::vector<float> centre);

  size_t axes() const { return basis_.bins; }
  const Points& basis() const { return basis_; }
  const std::vector<float>& centre() const { return centre_; }

  /// For each row, its coordinates, then the squared length of what they leave out (taken as 0 for sparse rows).
  Points coordinates(const Points& points, Range range) const;

  /// The same as codes, with the length left out as the last coordinate.
  Codes shadows(const Points& points) const;

  /// The most that the gap between the shadows of two dense rows can be, if the rows are this far apart.
  static int32_t largest_gap(double chord);

  /// The sketches that keep the first `axes` of these shadows. The parts of two rows that the axes miss add to their
  /// squared distance by anything from nothing to both squared lengths; a gap counts `residual_weight` of those.
  static Codes sketches(const Codes& shadows, size_t axes, float residual_weight);

 private:
  Points basis_;
  std::vector<float> centre_;
  std::vector<float> centre_coordinates_;
};

/// The straight distance between two rows that are this far apart, in a kind that follows the chord.
inline double chord_of(Distance kind, double distance) {
  if (kind == Distance::euclidean) return distance;
  return kind == Distance::hellinger ? std::sqrt(distance) : 2 * std::sin(distance / 2);
}

/// How well one shortening of a sketch ranks true neighbours.
struct SketchTrial {
  size_t axes;
  float residual_weight;
  std::vector<int64_t> rank_counts;  // how many of the true k nearest the sketch puts at each rank
};

/// The shortenings worth trying, with counts of zero for `candidates` ranks.
std::vector<SketchTrial> sketch_trials(size_t axes, size_t candidates);

/// Adds one query to every trial. It and its `rivals`, nearest first, are given as coordinates.
void add_to_trials(std::vector<SketchTrial>& trials, PointView query, const Points& rivals, size_t k);

}  // namespace aitch
