#pragma once

#include <functional>

#include "simplex/metric.hpp"

namespace aitch {

/// A way of comparing rows that trials can score.
struct TrialMetric {
  Distance distance = Distance::angle;
  /// Gives one point for each row.
  std::function<Points(const Counts&)> map;
  /// Whether a point's coordinates are the bins, with an empty bin at zero. A projection's are not.
  bool keeps_bins = false;
};

/// Keeps a reference to `metric`.
TrialMetric trial_metric(const Metric& metric);

struct TrialScores {
  std::vector<double> values;   // one for each of the trial's rows; higher is better
  std::vector<double> weights;  // likewise; they do not depend on the metric
  /// How well the neighbours found in one half of the bins predict the other half, as a covariance of square roots of
  /// shares. That yardstick is the same for every metric, so none can bend it.
  double prediction = 0;
  /// The correlation of the logarithm of a row's total with that of its neighbours.
  double total_tracking = 0;
};

/// One test of metrics on a few thousand rows.
class Trial {
 public:
  virtual ~Trial() = default;
  virtual TrialScores score(const TrialMetric& tried) const = 0;
};

/// For each point, `count` other points.
struct NearestLists {
  size_t count = 0;
  std::vector<int32_t> members;

  std::span<const int32_t> of(size_t point) const { return {members.data() + point * count, count}; }
  /// How many lists hold each point.
  std::vector<int32_t> appearances() const;
};

/// The `count` nearest others of every point, in no special order. Distances that follow the chord are compared as
/// integer gaps, so near ties may fall either way. There are more than `count` points, and at most Panel::max_columns.
NearestLists nearest_within(const Points& points, Distance distance, size_t count);

}  // namespace aitch
