#include <cmath>

#include <fmt/core.h>

#include "metric/learn/fit_steps.hpp"
#include "metric/learn/normalizer.hpp"

namespace aitch {
namespace {

const Stage lebanon_stage{"learn.lebanon"};
constexpr size_t most_steps = 200;
constexpr double tolerance = 1e-3;  // on the change of any log lambda

/// Collective. The mean of (bins / 2) G over all `rows` of the sample.
std::vector<double> mean_data_share(Communicator& comm, SmoothedSample& sample, size_t rows,
                                    const Parameters& parameters) {
  const kernels::Density density(parameters.log_lambda, parameters.log_alpha);
  DataTerm data_term(density, sample.floor());
  VolumeGradient<float> gradient(sample.bins());
  BlockSums sums(sample.bins());
  const Range mine = comm.share(most_fit_blocks);
  for (int64_t block = mine.first; block < mine.end; ++block) {
    const Range range = block_share(rows, most_fit_blocks, block);
    for (int64_t row = range.first; row < range.end; ++row) data_term.add(sample.row(row));
    data_term.take(gradient);
    sums.add(0, 1 / static_cast<double>(rows), gradient.by_log_lambda);
  }
  return sums.totals(comm);
}

}  // namespace

Fit fit_lebanon(const Context& context, const Counts& sample, double lambda_penalty, double smoothing) {
  if (sample.bins > max_lebanon_bins) {
    throw InputError(fmt::format("`method` lebanon takes up to {} bins, and the data has {}; use `method` auto",
                                 max_lebanon_bins, sample.bins));
  }
  const auto phase = context.monitor.phase("fit");
  const size_t bins = round_up(sample.bins, 2);  // the normaliser needs an even number
  SmoothedSample smoothed(sample, smoothing, bins);
  Fit fit{Parameters(bins), smoothing, sample.size(), false};
  if (const auto state = context.checkpoint.load(lebanon_stage)) restore_fit(*state, "", fit);
  std::vector<double>& log_lambda = fit.parameters.log_lambda;
  while (fit.trace.size() < most_steps) {
    const std::vector<double> data = mean_data_share(context.comm, smoothed, sample.size(), fit.parameters);
    const std::vector<double> model = exact_normalizer(log_lambda).by_log_lambda, before = log_lambda;
    std::vector<double> gradient(bins);
    for (size_t j = 0; j < bins; ++j) {
      // The curvature of log Z is the variance of a bin's latent count, which is nearly negative binomial.
      const double share = std::max(data[j], model[j]);
      gradient[j] = data[j] - model[j] - lambda_penalty * log_lambda[j];
      log_lambda[j] += scaled_step(gradient[j], share * (1 + share / 1.5) + lambda_penalty, 1);
    }
    fit.parameters.constrain();
    record_step(fit, {.step = static_cast<double>(fit.trace.size() + 1),
                      .lambda_gradient = root_mean_square(gradient),
                      .acceptance = 1});
    if (std::ranges::equal(log_lambda, before, [](double a, double b) { return std::abs(a - b) < tolerance; })) break;
    context.monitor.progress("fitting", static_cast<double>(fit.trace.size()), most_steps);
    if (context.checkpoint.due()) {
      StageState state;
      store_fit(fit, "", state);
      context.checkpoint.save(lebanon_stage, state);
    }
  }
  log_lambda.resize(sample.bins);
  fit.parameters.log_alpha.resize(sample.bins);
  if (bins > sample.bins) fit.parameters.constrain();
  return fit;
}

}  // namespace aitch
