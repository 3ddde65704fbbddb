#pragma once

#include "metric/learn/data_term.hpp"
#include "metric/learn/parameters.hpp"
#include "table/corpus.hpp"

/// Fits of the density q / Z. Each takes filled rows in a random order, the same on all ranks, as Corpus::sample gives
/// them. Each is collective, gives the same bits on any number of ranks, and keeps checkpoints.
namespace aitch {

/// One step of a fit. Gradients are root mean squares over the bins.
struct TracePoint {
  double step = 0;
  double lambda_gradient = 0;
  double alpha_gradient = 0;
  double log_lambda_spread = 0;  // standard deviation
  double mean_alpha = 0;         // geometric
  double acceptance = 0;
  double frozen_share = 0;  // of the chains, which were then restarted
};

struct Fit {
  Parameters parameters;
  double smoothing = default_smoothing;
  size_t rows = 0;      // of the sample
  bool sampled = true;  // false if the normaliser was exact, and no chains ran
  std::vector<TracePoint> trace;

  /// Means over the trace.
  double acceptance() const;
  double frozen_share() const;
};

struct FitSettings {
  size_t steps = 60;
  size_t batch = 512;
  size_t chains = 0;  // 0 for default_chains()
  size_t sweeps = 2;  // of each chain, at each step
  double rate = 0.5;  // at step t, over the root of t
  double lambda_penalty = 0.3;
  double alpha_penalty = 10;
  double smoothing = default_smoothing;
  bool learn_alpha = true;
};

/// 128, and fewer where there are so many bins that each chain is slow and large.
size_t default_chains(size_t bins);

/// Collective. 4,096 rows, or fewer if they would hold over 4 million non-zeros.
Counts draw_fit_sample(const Context& context, Corpus& corpus);

/// Mini-batch contrastive divergence with persistent latent-count chains.
Fit fit_likelihood(const Context& context, const Counts& sample, const FitSettings& settings = {});

/// One setting of Le and Cuturi's Algorithm 1. Step sizes are in units of the first gradient's length.
struct PaperSetting {
  double alpha_step = 0.1;  // 0 keeps alpha at 1, which is pFIM
  double lambda_step = 0.1;
  double alpha_penalty = 1;
};

struct PaperSchedule {
  size_t steps = 1500;
  size_t batch = 32;
  size_t cycles = 5;
  double tolerance = 1e-5;
  double smoothing = default_smoothing;
};

/// The paper's grid of 108 settings, or 6 without alpha; unless `full`, 9 or 3 of them.
std::vector<PaperSetting> paper_grid(bool learn_alpha, bool full);

/// Algorithm 1 at each setting. They run side by side on the same batches and random numbers.
std::vector<Fit> fit_le_cuturi(const Context& context, const Counts& sample, std::span<const PaperSetting> settings,
                               const PaperSchedule& schedule = {});

inline constexpr size_t max_lebanon_bins = 200000;

/// Lebanon's estimate of lambda from the exact normaliser, not yet inverted. Throws InputError past max_lebanon_bins.
Fit fit_lebanon(const Context& context, const Counts& sample, double lambda_penalty = 0.3,
                double smoothing = default_smoothing);

}  // namespace aitch
