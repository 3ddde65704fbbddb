#pragma once

#include "simplex/metric.hpp"

namespace aitch {

/// Turns counts into the points that a metric's distance compares. Zeros stay zero, unless there is a projection.
///
///     angle, hellinger    F(x) = sqrt(closure(lambda x^alpha)), where x is the row over its sum
///     aitchison           log(1 + count / pseudocount); the distance takes the row's mean away
///     the others          x
class Mapper {
 public:
  /// Keeps a reference to `metric`.
  explicit Mapper(const Metric& metric);

  /// An empty block that can take the points of rows with this shape.
  Points make_points(size_t bins, bool sparse) const;

  /// Appends the point of one row. An all-zero row gives zeros.
  void append(RowView<double> counts, Points& points);

  Points map(const Counts& counts);

 private:
  void map_to_sphere(RowView<double> counts, std::span<float> point);
  void project(PointView point, Points& points);

  const Metric& metric_;
  double common_alpha_ = 0;  // 0 unless all bins share one
  bool equal_weights_ = false;
  std::vector<double> log_lambda_;
  std::vector<double> work_;
  std::vector<float> unprojected_;
};

bool is_empty_row(RowView<double> counts);

}  // namespace aitch
