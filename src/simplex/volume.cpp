#include "simplex/volume.hpp"

#include <algorithm>
#include <cmath>

namespace aitch {
namespace {

/// log S, where S is the sum of lambda x^alpha.
double log_total_mass(std::span<const double> x, std::span<const double> alpha, std::span<const double> lambda) {
  std::vector<double> logs(x.size());
  for (size_t j = 0; j < x.size(); ++j) logs[j] = std::log(lambda[j]) + alpha[j] * std::log(x[j]);
  const double top = std::ranges::max(logs);
  double total = 0;
  for (const double value : logs) total += std::exp(value - top);
  return top + std::log(total);
}

double sum_over_alpha(std::span<const double> x, std::span<const double> alpha) {
  double total = 0;
  for (size_t j = 0; j < x.size(); ++j) total += x[j] / alpha[j];
  return total;
}

}  // namespace

double log_inverse_volume(std::span<const double> x, std::span<const double> alpha, std::span<const double> lambda) {
  double result = 0.5 * x.size() * log_total_mass(x, alpha, lambda) - std::log(sum_over_alpha(x, alpha));
  for (size_t j = 0; j < x.size(); ++j) result += (1 - alpha[j] / 2) * std::log(x[j]);
  return result;
}

double log_gram_determinant(std::span<const double> x, std::span<const double> alpha, std::span<const double> lambda) {
  double result = (1.0 - x.size()) * std::log(4.0) - 2 * log_inverse_volume(x, alpha, lambda);
  for (size_t j = 0; j < x.size(); ++j) result += 2 * std::log(alpha[j]) + std::log(lambda[j]);
  return result;
}

VolumeGradient<double> inverse_volume_gradient(std::span<const double> x, std::span<const double> alpha,
                                               std::span<const double> lambda) {
  const double log_total = log_total_mass(x, alpha, lambda), over_alpha = sum_over_alpha(x, alpha);
  VolumeGradient<double> gradient(x.size());
  for (size_t j = 0; j < x.size(); ++j) {
    const double log_x = std::log(x[j]);
    gradient.by_log_lambda[j] = 0.5 * x.size() * std::exp(std::log(lambda[j]) + alpha[j] * log_x - log_total);
    gradient.by_alpha[j] = (gradient.by_log_lambda[j] - 0.5) * log_x + x[j] / (alpha[j] * alpha[j]) / over_alpha;
  }
  return gradient;
}

}  // namespace aitch
