#include "metric/learn/normalizer.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

constexpr double series_power = 1.5;
constexpr double negligible = 1e-20;

/// The t, below 1, at which the terms of the series peak near `degree`. The largest of `weights` is 1. Scaled by it,
/// the coefficients that matter are of like size, and high powers of most weights can be dropped.
double saddle_point(std::span<const double> weights, double degree) {
  double low = 0, high = 1;
  for (int halving = 0; halving < 32; ++halving) {
    const double t = (low + high) / 2;
    double mean = 0;
    for (const double weight : weights) mean += series_power * weight * t / (1 - weight * t);
    (mean < degree ? low : high) = t;
  }
  return low;
}

/// Calls `visit(k, weight^k)` for k from 1 to `degree`, for as long as the power matters.
template <class Visit>
void for_each_power(double weight, size_t degree, Visit visit) {
  double term = weight;
  for (size_t k = 1; k <= degree && (k == 1 || term > negligible); ++k, term *= weight) visit(k, term);
}

}  // namespace

ExactNormalizer exact_normalizer(std::span<const double> log_lambda) {
  const size_t degree = log_lambda.size() / 2;
  const double top = kernels::maximum(log_lambda);
  std::vector<double> weights(log_lambda.begin(), log_lambda.end());
  for (double& weight : weights) weight = std::exp(weight - top);
  const double t = saddle_point(weights, static_cast<double>(degree));
  for (double& weight : weights) weight *= t;

  std::vector<double> power_sums(degree);
  for (const double weight : weights) {
    for_each_power(weight, degree, [&](size_t k, double term) { power_sums[k - 1] += term; });
  }
  while (power_sums.back() == 0) power_sums.pop_back();

  // Newton's identities: n c(n) = power * sum over k of p(k) c(n - k). falling[i] is c(degree - i).
  ExactNormalizer result{static_cast<double>(degree) * (top - std::log(t)), std::vector<double>(weights.size())};
  std::vector<double> falling(degree + 1);
  falling[degree] = 1;
  for (size_t n = 1; n <= degree; ++n) {
    const std::span recent(&falling[degree - n], 1 + std::min(n, power_sums.size()));
    recent[0] = series_power / static_cast<double>(n) *
                kernels::dot(std::span(power_sums).first(recent.size() - 1), recent.subspan(1));
    if (const double scale = recent[0]; scale > 1e100) {
      for (double& coefficient : recent) coefficient = coefficient > 1e-100 ? coefficient / scale : 0;
      result.log_value += std::log(scale);
    }
  }
  result.log_value += std::log(falling[0]);
  for (size_t j = 0; j < weights.size(); ++j) {
    double total = 0;
    for_each_power(weights[j], degree, [&](size_t k, double term) { total += term * falling[k]; });
    result.by_log_lambda[j] = series_power * total / falling[0];
  }
  return result;
}

}  // namespace aitch
