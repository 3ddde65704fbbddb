#pragma once

#include <cmath>

#include "kernels/random.hpp"
#include "metric/learn/parameters.hpp"
#include "simplex/aitchison.hpp"

namespace aitch::testing_support {

/// Normal logarithms with these standard deviations.
inline Parameters random_parameters(size_t bins, double lambda_spread, double alpha_spread, uint64_t seed) {
  RandomStream random(random_key(seed, "test.parameters"), 0);
  Parameters parameters(bins);
  for (double& value : parameters.log_lambda) value = lambda_spread * random.normal();
  for (double& value : parameters.log_alpha) value = alpha_spread * random.normal();
  parameters.constrain();
  return parameters;
}

inline Parameters parameters_of(const std::vector<double>& lambda, const std::vector<double>& alpha) {
  Parameters parameters(lambda.size());
  for (size_t j = 0; j < lambda.size(); ++j) {
    parameters.log_lambda[j] = std::log(lambda[j]);
    parameters.log_alpha[j] = std::log(alpha[j]);
  }
  parameters.constrain();
  return parameters;
}

inline std::vector<double> uniform_on_simplex(size_t bins, RandomStream& random) {
  std::vector<double> x(bins);
  for (double& value : x) value = -std::log(random.uniform());
  return closure(x);
}

}  // namespace aitch::testing_support
