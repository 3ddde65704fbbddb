#include "metric/learn/candidates.hpp"

#include <cmath>

#include <fmt/core.h>

#include "kernels/elementwise.hpp"
#include "simplex/aitchison.hpp"

namespace aitch {
namespace {

constexpr std::array fitted_strengths{-0.5, -0.25, 0.25, 0.5};
constexpr std::array idf_powers{1, 2};
constexpr double reliability_power = 0.3;
constexpr double damping = 0.75;
constexpr double least_reliability_spread = 0.5;  // of its logarithm
constexpr double farthest_deviation = 4;          // of one bin along the fitted direction, in standard deviations
constexpr double prior_rows = 30;                 // a bin in this many rows has half a say in its own reliability

std::vector<double> logs_of(std::span<const double> values) {
  std::vector<double> logs(values.begin(), values.end());
  kernels::log_in_place(logs);
  return logs;
}

/// Takes away the mean under `shares`, and returns the standard deviation.
double centre(std::vector<double>& values, std::span<const double> shares) {
  const double mean = kernels::dot(values, shares);
  double variance = 0;
  for (size_t bin = 0; bin < values.size(); ++bin) {
    values[bin] -= mean;
    variance += shares[bin] * values[bin] * values[bin];
  }
  return std::sqrt(variance);
}

Metric moved(const Metric& metric, double step, std::span<const double> direction) {
  std::vector<double> logs = logs_of(metric.lambda);
  kernels::add_scaled(logs, step, direction);
  return {"learned", Distance::angle, metric.alpha, closure_of_logs(logs)};
}

}  // namespace

std::vector<double> mean_shares(const Counts& rows, Range range) {
  std::vector<double> means(rows.bins), shares;
  for (int64_t number = range.first; number < range.end; ++number) {
    const RowView<double> row = rows[number];
    shares.resize(row.size());
    close(row.values, shares);
    for (size_t entry = 0; entry < row.size(); ++entry) means[row.bin(entry)] += shares[entry];
  }
  return closure(means);
}

std::vector<Candidate> along_fitted_direction(std::span<const double> fitted_lambda, std::span<const double> shares) {
  std::vector<double> direction = logs_of(fitted_lambda);
  const double deviation = centre(direction, shares);
  if (deviation < 1e-9) return {};
  for (double& value : direction) value = std::clamp(value / deviation, -farthest_deviation, farthest_deviation);
  const Metric fisher = fixed_metric("fisher", shares.size());
  std::vector<Candidate> candidates;
  candidates.reserve(fitted_strengths.size());
  for (const double strength : fitted_strengths) {
    candidates.push_back({fmt::format("fitted {:+}", strength),
                          strength > 0 ? "weigh bins as the fit does, favouring common ones"
                                       : "weigh bins against the fit, favouring rare ones",
                          moved(fisher, strength, direction)});
  }
  return candidates;
}

std::vector<Candidate> along_idf(const CorpusStatistics& statistics, std::span<const double> shares) {
  std::vector<double> direction = logs_of(inverse_document_frequency(statistics));
  if (centre(direction, shares) < 0.01) return {};
  const Metric fisher = fixed_metric("fisher", shares.size());
  std::vector<Candidate> candidates;
  candidates.reserve(idf_powers.size());
  for (const int power : idf_powers)
    candidates.push_back(
        {fmt::format("idf^{}", power),
         power == 1 ? "weigh bins by their idf" : "weigh bins by their squared idf, as sqrt-tfidf does",
         moved(fisher, power, direction)});
  return candidates;
}

Candidate with_damped_peaks(const Metric& metric) {
  Candidate damped{fmt::format("alpha x {}", damping), "damp each row's largest bins", metric};
  for (double& alpha : damped.metric.alpha) alpha *= damping;
  return damped;
}

std::vector<double> bin_reliability(const BinMoments& moments, const Counts& rows, Range range) {
  const double variance = kernels::sum(moments.variance), covariance = kernels::sum(moments.covariance);
  if (variance <= 0 || covariance <= 0) return {};
  const double overall = covariance / variance;
  std::vector<double> users(rows.bins);
  for (int64_t number = range.first; number < range.end; ++number) {
    const RowView<double> row = rows[number];
    for (size_t entry = 0; entry < row.size(); ++entry) users[row.bin(entry)] += row.values[entry] > 0 ? 1 : 0;
  }
  std::vector<double> reliability(rows.bins);
  for (size_t bin = 0; bin < rows.bins; ++bin) {
    const double own =
        moments.variance[bin] > 0 ? std::clamp(moments.covariance[bin] / moments.variance[bin], 0.0, 1.0) : overall;
    reliability[bin] = (users[bin] * own + prior_rows * overall) / (users[bin] + prior_rows) + overall / 10;
  }
  return reliability;
}

std::optional<Candidate> with_reliable_bins(const Metric& metric, std::span<const double> reliability,
                                            std::span<const double> shares) {
  std::vector<double> direction = logs_of(reliability);
  if (centre(direction, shares) < least_reliability_spread) return {};
  return Candidate{fmt::format("reliability^{}", reliability_power), "favour the bins that neighbours predict well",
                   moved(metric, reliability_power, direction)};
}

}  // namespace aitch
