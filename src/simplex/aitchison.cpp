#include "simplex/aitchison.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

std::vector<double> logs_of(std::span<const double> values) {
  std::vector<double> logs(values.begin(), values.end());
  kernels::log_in_place(logs);
  return logs;
}

}  // namespace

void close(std::span<const double> values, std::span<double> out) {
  const double total = kernels::sum(values);
  if (std::isfinite(total)) return kernels::divide(values, total, out);
  kernels::divide(values, kernels::maximum(values), out);
  kernels::divide(out, kernels::sum(out), out);
}

std::vector<double> closure(std::span<const double> values) {
  std::vector<double> closed(values.size());
  close(values, closed);
  return closed;
}

std::vector<double> closure_of_logs(std::span<const double> logs) {
  std::vector<double> values(logs.begin(), logs.end());
  const double top = kernels::maximum(values);
  for (double& value : values) value -= top;
  kernels::exp_in_place(values);
  close(values, values);
  return values;
}

std::vector<double> perturb(std::span<const double> x, std::span<const double> by) {
  std::vector<double> logs = logs_of(x);
  kernels::add_scaled(logs, 1, logs_of(by));
  return closure_of_logs(logs);
}

std::vector<double> power(std::span<const double> x, std::span<const double> alpha) {
  std::vector<double> logs = logs_of(x);
  for (size_t bin = 0; bin < logs.size(); ++bin) logs[bin] *= alpha[bin];
  return closure_of_logs(logs);
}

std::vector<double> group_inverse(std::span<const double> x) { return power(x, std::vector<double>(x.size(), -1)); }

}  // namespace aitch
