#pragma once

#include <span>
#include <vector>

#include "simplex/metric.hpp"

namespace aitch {

// The normaliser is infinite once an exponent reaches 4, and the weight of an unused bin would fall for ever.
inline constexpr double least_alpha = 0.05;
inline constexpr double most_alpha = 3.9;
inline constexpr double log_lambda_bound = 12;  // on either side of the mean

/// A member of the metric family, as learning holds it. All zeros is the Fisher metric.
struct Parameters {
  std::vector<double> log_lambda;
  std::vector<double> log_alpha;

  explicit Parameters(size_t bins = 0) : log_lambda(bins), log_alpha(bins) {}
  size_t bins() const { return log_lambda.size(); }

  /// Centres log lambda, and brings both vectors within their bounds.
  void constrain();
  /// The bins at which constrain() holds alpha or lambda, ascending.
  std::vector<int64_t> bins_at_bound() const;
  Metric metric() const;
};

}  // namespace aitch
