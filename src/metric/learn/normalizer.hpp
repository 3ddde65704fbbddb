#pragma once

#include <span>
#include <vector>

namespace aitch {

struct ExactNormalizer {
  double log_value = 0;               // log Z, less a constant that depends on the number of bins alone
  std::vector<double> by_log_lambda;  // its gradient, which is the mean of (bins / 2) G under q / Z
};

/// Lebanon's normaliser for alpha = 1 and an even number of bins: the coefficient of t^(bins / 2) in the product of
/// (1 - lambda t)^(-3/2). Takes O(bins^2) time at worst, and O(bins) if no weight stands far above the others.
ExactNormalizer exact_normalizer(std::span<const double> log_lambda);

}  // namespace aitch
