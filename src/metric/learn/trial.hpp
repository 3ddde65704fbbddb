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

/// One of several equal parts of a search.
struct Slice {
  size_t number = 0, count = 1;

  Range of(size_t total) const {
    return {static_cast<int64_t>(total * number / count), static_cast<int64_t>(total * (number + 1) / count)};
  }
};

/// One test of metrics on a few thousand rows. Its search for neighbours is a step apart, which ranks can share.
class Trial {
 public:
  virtual ~Trial() = default;

  /// The members of some of the lists that tally() needs.
  virtual std::vector<int32_t> search(const TrialMetric& /*tried*/, Slice /*slice*/) const { return {}; }
  /// `members` are those of all slices, in order.
  virtual TrialScores tally(const TrialMetric& tried, std::span<const int32_t> members) const = 0;

  TrialScores score(const TrialMetric& tried) const { return tally(tried, search(tried, {})); }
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
/// The same, for only some of the points.
NearestLists nearest_within(const Points& points, Distance distance, size_t count, Range asked);

}  // namespace aitch
