#include "metric/learn/fit_steps.hpp"

#include <bit>
#include <cmath>

#include "kernels/elementwise.hpp"
#include "parallel/exact_sums.hpp"

namespace aitch {
namespace {

using TraceFields = std::array<double, sizeof(TracePoint) / sizeof(double)>;

double mean_over_trace(const std::vector<TracePoint>& trace, double TracePoint::*field) {
  double total = 0;
  for (const TracePoint& point : trace) total += point.*field;
  return trace.empty() ? 0 : total / static_cast<double>(trace.size());
}

}  // namespace

double Fit::acceptance() const { return mean_over_trace(trace, &TracePoint::acceptance); }
double Fit::frozen_share() const { return mean_over_trace(trace, &TracePoint::frozen_share); }

std::vector<double> BlockSums::totals(Communicator& comm) const {
  if (comm.size() == 1) return totals_;
  ExactSums sums(totals_.size());  // this rank's totals are exact, so it does not matter which blocks it had
  sums.add(totals_);
  return sums.totals(comm);
}

double root_mean_square(std::span<const double> values) {
  return std::sqrt(kernels::dot(values, values) / static_cast<double>(values.size()));
}

void record_step(Fit& fit, TracePoint point) {
  point.log_lambda_spread = root_mean_square(fit.parameters.log_lambda);
  point.mean_alpha = std::exp(kernels::sum(fit.parameters.log_alpha) / static_cast<double>(fit.parameters.bins()));
  fit.trace.push_back(point);
}

void store_fit(const Fit& fit, const std::string& prefix, StageState& state) {
  state.reals[prefix + "log_lambda"] = fit.parameters.log_lambda;
  state.reals[prefix + "log_alpha"] = fit.parameters.log_alpha;
  std::vector<double>& trace = state.reals[prefix + "trace"];
  for (const TracePoint& point : fit.trace) {
    for (const double field : std::bit_cast<TraceFields>(point)) trace.push_back(field);
  }
}

void restore_fit(const StageState& state, const std::string& prefix, Fit& fit) {
  fit.parameters.log_lambda = state.reals.at(prefix + "log_lambda");
  fit.parameters.log_alpha = state.reals.at(prefix + "log_alpha");
  const std::vector<double>& trace = state.reals.at(prefix + "trace");
  TraceFields fields;
  for (size_t first = 0; first < trace.size(); first += fields.size()) {
    std::copy_n(&trace[first], fields.size(), fields.begin());
    fit.trace.push_back(std::bit_cast<TracePoint>(fields));
  }
}

}  // namespace aitch
