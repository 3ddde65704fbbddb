#include "metric/learn/parameters.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"
#include "simplex/aitchison.hpp"

namespace aitch {

void Parameters::constrain() {
  const double mean = kernels::sum(log_lambda) / static_cast<double>(bins());
  for (double& value : log_lambda) value = std::clamp(value - mean, -log_lambda_bound, log_lambda_bound);
  const double least = std::log(least_alpha), most = std::log(most_alpha);
  for (double& value : log_alpha) value = std::clamp(value, least, most);
}

std::vector<int64_t> Parameters::bins_at_bound() const {
  constexpr double slack = 1e-9;
  const double least = std::log(least_alpha) + slack, most = std::log(most_alpha) - slack;
  std::vector<int64_t> found;
  for (size_t j = 0; j < bins(); ++j) {
    if (std::abs(log_lambda[j]) >= log_lambda_bound - slack || log_alpha[j] <= least || log_alpha[j] >= most) {
      found.push_back(static_cast<int64_t>(j));
    }
  }
  return found;
}

Metric Parameters::metric() const {
  Metric metric{"learned", Distance::angle, log_alpha, closure_of_logs(log_lambda)};
  for (double& value : metric.alpha) value = std::exp(value);
  return metric;
}

}  // namespace aitch
