#include "metric/learn/fit.hpp"

#include <gtest/gtest.h>

#include "simplex/volume.hpp"
#include "support/all_ranks.hpp"
#include "support/hand_over.hpp"
#include "support/histograms.hpp"
#include "support/likelihood.hpp"

namespace aitch {
namespace {

using namespace testing_support;
using Fitter = std::function<Fit(const Context&, const Counts&)>;

const Fitter fitters[] = {
    [](const Context& context, const Counts& rows) {
      return fit_likelihood(context, rows, {.steps = 8, .batch = 50, .chains = 11});
    },
    [](const Context& context, const Counts& rows) {
      return fit_le_cuturi(context, rows, paper_grid(true, false), {.steps = 8, .batch = 18}).back();
    },
    [](const Context& context, const Counts& rows) { return fit_lebanon(context, rows); }};

Fit fit_alone(const Fitter& fitter, const Counts& rows) {
  Communicator alone = Communicator::self();
  return fitter(QuietContext(alone), rows);
}

void expect_same_bits(const Fit& fit, const Fit& other) {
  EXPECT_EQ(fit.parameters.log_lambda, other.parameters.log_lambda);
  EXPECT_EQ(fit.parameters.log_alpha, other.parameters.log_alpha);
  EXPECT_EQ(fit.trace.size(), other.trace.size());
  EXPECT_EQ(fit.acceptance(), other.acceptance());
}

COLLECTIVE_TEST(Fit, HasTheSameBitsOnAnyRanksAndInEitherLayout) {
  Communicator comm = all_ranks();
  const Counts rows = random_histograms({.rows = 70, .bins = 45, .depth = 20});
  for (const Fitter& fitter : fitters) {
    const Fit fit = fitter(QuietContext(comm), rows.with_layout(true));
    expect_same_bits(fit, fit_alone(fitter, rows));
    EXPECT_GT(fit.trace.back().log_lambda_spread, 0.01);
  }
}

COLLECTIVE_TEST(Fit, ResumesOnOtherRanksWithTheSameBits) {
  Communicator comm = all_ranks(), alone = Communicator::self();
  const Counts rows = random_histograms({.rows = 70, .bins = 45, .depth = 20});
  for (const Fitter& fitter : fitters) {
    HandOver checkpoint(comm, 3);
    Monitor monitor(comm);
    EXPECT_THROW(fitter({alone, monitor, checkpoint}, rows), Error);
    const Fit resumed = fitter({comm, monitor, checkpoint}, rows);
    expect_same_bits(resumed, fit_alone(fitter, rows));
    EXPECT_LE(checkpoint.steps(), resumed.trace.size());  // no step was done twice
  }
}

COLLECTIVE_TEST(Fit, StaysFiniteOnExtremeRows) {
  Communicator comm = all_ranks();
  Counts rows(3, false);
  rows.values = {9999, 1, 0, 1e300, 1e-300, 0, 1e308, 1e308, 0, 1e-300, 0, 0, 5e-324, 1, 0};
  for (const Fitter& fitter : fitters) {
    const Metric metric = fitter(QuietContext(comm), rows).parameters.metric();
    for (size_t j = 0; j < 3; ++j) {
      EXPECT_TRUE(metric.alpha[j] > 0 && metric.alpha[j] < 4);
      EXPECT_TRUE(metric.lambda[j] > 0 && metric.lambda[j] < 1);
    }
    EXPECT_GT(metric.lambda[0], metric.lambda[2]);
  }
}

COLLECTIVE_TEST(Fit, RestartsFrozenChains) {
  Communicator comm = all_ranks();
  Counts peaked = Counts::zeros(100, 100);  // such rows drive alpha up, to where chains freeze
  for (size_t row = 0; row < peaked.size(); ++row) peaked.values_of(row)[row] = 1;
  const FitSettings settings{.steps = 30, .batch = 100, .chains = 32};
  const Fit fit = fit_likelihood(QuietContext(comm), peaked, settings);
  EXPECT_GT(fit.trace.back().frozen_share, 0.1);
  EXPECT_GT(fit.acceptance(), 0.9);
  EXPECT_EQ(
      fit_likelihood(QuietContext(comm), random_histograms({.bins = 100, .depth = 5000}), settings).frozen_share(), 0);
}

/// Independent draws from q by rejection, which shares nothing with the samplers. q is bounded while alpha <= 2.
Counts draw_from_model(const Metric& metric, size_t count) {
  const size_t bins = metric.alpha.size();
  RandomStream random(random_key(0, "test.model"), 0);
  double top = -INFINITY;
  for (int i = 0; i < 5000; ++i) {
    top = std::max(top, log_inverse_volume(uniform_on_simplex(bins, random), metric.alpha, metric.lambda) + 0.05);
  }
  Counts rows(bins, false);
  while (rows.size() < count) {
    const std::vector<double> x = uniform_on_simplex(bins, random);
    if (std::log(random.uniform()) < log_inverse_volume(x, metric.alpha, metric.lambda) - top) rows.append({x});
  }
  return rows;
}

void expect_near(const char* method, const Parameters& found, const Parameters& truth, double tolerance) {
  SCOPED_TRACE(method);
  for (size_t j = 0; j < truth.bins(); ++j) {
    EXPECT_NEAR(found.log_lambda[j], truth.log_lambda[j], 2 * tolerance) << j;
    EXPECT_NEAR(found.log_alpha[j], truth.log_alpha[j], tolerance) << j;
  }
}

COLLECTIVE_TEST(Fit, RecoversKnownParameters) {
  Communicator comm = all_ranks();
  if (comm.size() > 1) GTEST_SKIP() << "other rank counts give the same bits";
  const QuietContext context(comm);
  constexpr double no_smoothing = 1e-12;
  const Parameters truth = parameters_of({2, 1, 0.6, 1}, {0.6, 1, 1.6, 1.3});
  const Counts rows = draw_from_model(truth.metric(), 40000);
  const FitSettings settings{
      .steps = 2000, .chains = 128, .rate = 5, .lambda_penalty = 0, .alpha_penalty = 0, .smoothing = no_smoothing};
  expect_near("latent counts", fit_likelihood(context, rows, settings).parameters, truth, 0.1);
  const std::vector paper{PaperSetting{0.3, 0.3, 0}};
  expect_near(
      "le-cuturi",
      fit_le_cuturi(context, rows, paper, {.steps = 1500, .batch = 64, .cycles = 50, .smoothing = no_smoothing})[0]
          .parameters,
      truth, 0.1);

  const Parameters weights_only = parameters_of({3, 1, 0.4, 1}, {1, 1, 1, 1});
  expect_near("lebanon",
              fit_lebanon(context, draw_from_model(weights_only.metric(), 20000), 0, no_smoothing).parameters,
              weights_only, 0.05);
}

COLLECTIVE_TEST(Fit, PfimRunsOnThoughAlphaStandsStill) {
  Communicator comm = all_ranks();
  const Fit fit = fit_le_cuturi(QuietContext(comm), random_histograms({}), paper_grid(false, false), {.steps = 20})[0];
  EXPECT_EQ(fit.trace.back().step, 20);
  EXPECT_EQ(fit.parameters.log_alpha, std::vector<double>(20));
}

}  // namespace
}  // namespace aitch
