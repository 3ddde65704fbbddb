#include "metric/learn/scorecard.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace aitch {
namespace {

/// A ratio of sums, with the groups taken as independent.
Measured ratio(const Tally& tally) {
  const double weight = std::accumulate(tally.weights.begin(), tally.weights.end(), 0.0);
  if (weight == 0) return {};
  const double mean = std::accumulate(tally.sums.begin(), tally.sums.end(), 0.0) / weight;
  double squares = 0, groups = 0;
  for (size_t group = 0; group < tally.sums.size(); ++group) {
    const double residual = tally.sums[group] - mean * tally.weights[group];
    squares += residual * residual;
    groups += tally.weights[group] > 0 ? 1 : 0;
  }
  return {mean, groups > 1 ? std::sqrt(squares * groups / (groups - 1)) / weight : 0};
}

void subtract(Tally& tally, const Tally& other) {
  for (size_t group = 0; group < tally.sums.size(); ++group) tally.sums[group] -= other.sums[group];
}

}  // namespace

Measured Scorecard::mean() const {
  const Measured over_rows = ratio(by_row);
  return {over_rows.value, std::max(over_rows.error, ratio(by_trial).error)};
}

Measured Scorecard::gain_over(const Scorecard& other) const {
  Scorecard difference = *this;
  subtract(difference.by_row, other.by_row);
  subtract(difference.by_trial, other.by_trial);
  return difference.mean();
}

void Scorecard::extend(const Scorecard& later) {
  const double share = static_cast<double>(later.by_trial.sums.size()) /
                       static_cast<double>(by_trial.sums.size() + later.by_trial.sums.size());
  prediction = std::lerp(prediction, later.prediction, share);
  total_tracking = std::lerp(total_tracking, later.total_tracking, share);
  for (const auto field : {&Tally::sums, &Tally::weights}) {
    std::ranges::transform(by_row.*field, later.by_row.*field, (by_row.*field).begin(), std::plus());
    std::ranges::copy(later.by_trial.*field, std::back_inserter(by_trial.*field));
  }
}

}  // namespace aitch
