#include "metric/learn/fit.hpp"

#include <bit>
#include <cmath>
#include <numeric>

#include "metric/learn/fit_steps.hpp"
#include "metric/learn/samplers.hpp"

namespace aitch {
namespace {

const Stage fit_stage{"learn.fit"};

/// Means over one step's batch and chains.
struct StepMeans {
  std::vector<double> data_share, chain_share;  // of (bins / 2) G
  std::vector<double> by_alpha;                 // the data's less the chains'
  double acceptance = 0;
  double frozen_share = 0;
};

/// This rank's blocks of chains and of batch places.
class ContrastiveDivergence {
 public:
  ContrastiveDivergence(const Context& context, const Counts& sample, const FitSettings& settings)
      : context_(context),
        settings_(settings),
        bins_(sample.bins),
        chains_(settings.chains > 0 ? settings.chains : default_chains(bins_)),
        blocks_(std::min(chains_, most_fit_blocks)),
        my_blocks_(context.comm.share(static_cast<int64_t>(blocks_))),
        first_chain_(block_share(chains_, blocks_, my_blocks_.first).first),
        log_x_(Points::zeros(block_share(chains_, blocks_, my_blocks_.end).first - first_chain_, bins_)),
        sample_(sample, settings.smoothing, bins_),
        sampler_(bins_),
        point_(bins_) {
    for (size_t i = 0; i < log_x_.size(); ++i) sample_.copy_logs(first_chain_ + i, log_x_.values_of(i));
  }

  std::span<std::byte> chain_bytes() { return std::as_writable_bytes(std::span(log_x_.values)); }

  /// Collective.
  StepMeans measure(const Parameters& parameters, size_t step) {
    const kernels::Density density(parameters.log_lambda, parameters.log_alpha);
    DataTerm data_term(density, sample_.floor());
    VolumeGradient<float> data(bins_), model(bins_);
    BlockSums sums(3 * bins_ + 2);
    const double per_row = 1.0 / static_cast<double>(settings_.batch), per_chain = 1.0 / static_cast<double>(chains_);
    const WorkScope own(context_.comm, Work::own);
    for (int64_t block = my_blocks_.first; block < my_blocks_.end; ++block) {
      const Range rows = block_share(settings_.batch, blocks_, block), chains = block_share(chains_, blocks_, block);
      for (int64_t row = rows.first; row < rows.end; ++row) data_term.add(sample_.row(step * settings_.batch + row));
      data_term.take(data);
      std::ranges::fill(model.by_log_lambda, 0.0F);
      std::ranges::fill(model.by_alpha, 0.0F);
      accepted_ = frozen_ = 0;
      for (int64_t chain = chains.first; chain < chains.end; ++chain) advance(density, step, chain, model);
      sums.add(0, per_row, data.by_log_lambda);
      sums.add(bins_, per_chain, model.by_log_lambda);
      sums.add(2 * bins_, per_row, data.by_alpha);
      sums.add(2 * bins_, -per_chain, model.by_alpha);
      sums.add(3 * bins_, accepted_);
      sums.add(3 * bins_ + 1, frozen_);
    }
    const std::vector<double> terms = sums.totals(context_.comm);
    const auto part = [&](size_t index) { return std::vector(&terms[index * bins_], &terms[(index + 1) * bins_]); };
    return {part(0), part(1), part(2), terms[3 * bins_] * per_chain / static_cast<double>(settings_.sweeps),
            terms[3 * bins_ + 1] * per_chain};
  }

 private:
  void advance(const kernels::Density& density, size_t step, int64_t chain, VolumeGradient<float>& sums) {
    const std::span<float> stored = log_x_.values_of(chain - first_chain_);
    std::ranges::copy(stored, point_.log_x.begin());
    kernels::weigh(density, point_);
    const int64_t dominant = dominant_bin(point_);
    RandomStream random(random_key(context_.seed, "learn.chains", step), chain);
    for (size_t sweep = 0; sweep < settings_.sweeps; ++sweep) accepted_ += sampler_.step(density, point_, random);
    kernels::add_gradient(density, point_, 1, sums);
    if (dominant >= 0 && dominant == dominant_bin(point_)) {
      frozen_ += 1;
      sample_.copy_logs((step + 1) * chains_ + chain, stored);
    } else {
      std::ranges::copy(point_.log_x, stored.begin());
    }
  }

  const Context& context_;
  const FitSettings& settings_;
  size_t bins_, chains_, blocks_;
  Range my_blocks_;
  int64_t first_chain_;
  Points log_x_;  // of this rank's chains
  SmoothedSample sample_;
  LatentCountSampler sampler_;
  kernels::WeighedPoint point_;
  float accepted_ = 0, frozen_ = 0;  // in the current block
};

void climb(Fit& fit, const StepMeans& means, const FitSettings& settings) {
  Parameters& parameters = fit.parameters;
  const auto bins = static_cast<double>(parameters.bins()), step = static_cast<double>(fit.trace.size() + 1);
  const double rate = settings.rate / std::sqrt(step), log_bins_squared = std::log(bins) * std::log(bins);
  std::vector<double> by_lambda(parameters.bins()), by_alpha(parameters.bins());
  for (size_t j = 0; j < parameters.bins(); ++j) {
    const double share = std::max(means.data_share[j], means.chain_share[j]);
    by_lambda[j] = means.data_share[j] - means.chain_share[j] - settings.lambda_penalty * parameters.log_lambda[j];
    parameters.log_lambda[j] += scaled_step(by_lambda[j], share + settings.lambda_penalty, rate);
    if (!settings.learn_alpha) continue;
    double& log_alpha = parameters.log_alpha[j];
    by_alpha[j] = std::exp(log_alpha) * means.by_alpha[j] - settings.alpha_penalty * log_alpha;
    log_alpha += scaled_step(by_alpha[j], settings.alpha_penalty + share * log_bins_squared + 1, rate);
  }
  parameters.constrain();
  record_step(fit, {.step = step,
                    .lambda_gradient = root_mean_square(by_lambda),
                    .alpha_gradient = root_mean_square(by_alpha),
                    .acceptance = means.acceptance,
                    .frozen_share = means.frozen_share});
}

}  // namespace

size_t default_chains(size_t bins) { return std::clamp<size_t>(std::bit_floor((size_t{1} << 23) / bins), 8, 128); }

Counts draw_fit_sample(const Context& context, Corpus& corpus) {
  const CorpusStatistics& statistics = corpus.survey().statistics;
  const int64_t non_zeros = statistics.non_zeros();
  const size_t affordable = std::bit_floor((size_t{1} << 22) / divide_up(non_zeros, statistics.filled_rows));
  return corpus.sample(std::clamp<size_t>(affordable, 64, 4096), random_key(context.seed, "learn.sample")).counts;
}

Fit fit_likelihood(const Context& context, const Counts& sample, const FitSettings& settings) {
  const auto phase = context.monitor.phase("fit");
  const WorkScope repeated(context.comm, Work::repeated);
  ContrastiveDivergence divergence(context, sample, settings);
  Fit fit{Parameters(sample.bins), settings.smoothing, sample.size()};
  if (const auto state = context.checkpoint.load(fit_stage, divergence.chain_bytes())) restore_fit(*state, "", fit);
  while (fit.trace.size() < settings.steps) {
    climb(fit, divergence.measure(fit.parameters, fit.trace.size()), settings);
    context.monitor.progress("fitting", static_cast<double>(fit.trace.size()), static_cast<double>(settings.steps));
    if (context.checkpoint.due()) {
      StageState state;
      store_fit(fit, "", state);
      context.checkpoint.save(fit_stage, state, divergence.chain_bytes());
    }
  }
  return fit;
}

}  // namespace aitch
