#include "metric/learn/candidates.hpp"

#include <cmath>

#include <gtest/gtest.h>

#include "support/histograms.hpp"

namespace aitch {
namespace {

TEST(Candidates, StrengthIsTheSpreadOverTheMass) {
  // The third bin is unused, so its far-off weight must not set the scale.
  const std::vector<Candidate> candidates =
      along_fitted_direction(std::vector{std::exp(3.0), std::exp(-3.0), 1e-40}, std::vector{0.5, 0.5, 0.0});
  ASSERT_EQ(candidates.size(), 4);
  const std::array strengths{-0.5, -0.25, 0.25, 0.5};
  for (size_t i = 0; i < 4; ++i) {
    const std::vector<double>& lambda = candidates[i].metric.lambda;
    EXPECT_NEAR(std::log(lambda[0] / lambda[1]), 2 * strengths[i], 1e-12);
    EXPECT_NEAR(std::log(lambda[0] / lambda[2]), 5 * strengths[i], 1e-12);
  }
}

TEST(Candidates, FlatDirectionsGiveNone) {
  const std::vector shares{0.2, 0.3, 0.5};
  EXPECT_TRUE(along_fitted_direction(std::vector(3, 1.0 / 3), shares).empty());
  EXPECT_FALSE(with_reliable_bins(fixed_metric("fisher", 3), std::vector{0.4, 0.5, 0.6}, shares));
  EXPECT_TRUE(along_idf({100, {100, 100, 100}}, shares).empty());
}

TEST(Candidates, IncludeSqrtTfidf) {
  const CorpusStatistics statistics{100, {100, 10, 1}};
  const Metric found = along_idf(statistics, std::vector{0.7, 0.2, 0.1}).back().metric;
  const Metric wanted = fixed_metric("sqrt-tfidf", 3, statistics);
  EXPECT_EQ(found.alpha, wanted.alpha);
  for (size_t bin = 0; bin < 3; ++bin) EXPECT_NEAR(found.lambda[bin], wanted.lambda[bin], 1e-12);
}

TEST(Candidates, NoiseBinsAreTheLeastReliable) {
  Counts counts = testing_support::random_histograms({.rows = 600, .bins = 60, .groups = 20, .depth = 5000});
  const Counts noise =
      testing_support::random_histograms({.rows = 600, .bins = 60, .groups = 1, .depth = 5000, .seed = 2});
  for (size_t row = 0; row < 600; ++row) std::copy_n(noise[row].values.begin(), 10, counts.values_of(row).begin());
  const Metric fisher = fixed_metric("fisher", 60);
  const SplitTrial trial(counts, 1);
  const std::vector<double> reliability =
      bin_reliability(trial.moments(trial.search_widely(trial_metric(fisher))), counts, {0, 600});
  const std::span all(reliability);
  EXPECT_LT(std::ranges::max(all.first(10)), std::ranges::min(all.subspan(10)));
}

TEST(Candidates, RareBinsKeepTheOverallReliability) {
  Counts counts = Counts::zeros(270, 3);
  for (size_t row = 0; row < 270; ++row) counts.values_of(row)[0] = counts.values_of(row)[1] = 1;
  const std::vector<double> reliability = bin_reliability({{1, 1, 0}, {1, 0, 0}}, counts, {0, 270});
  EXPECT_NEAR(reliability[0], 0.95 + 0.05, 1e-12);
  EXPECT_NEAR(reliability[1], 0.05 + 0.05, 1e-12);
  EXPECT_NEAR(reliability[2], 0.5 + 0.05, 1e-12);
  EXPECT_TRUE(bin_reliability({{1, 1, 0}, {-0.1, 0, 0}}, counts, {0, 270}).empty());
}

}  // namespace
}  // namespace aitch
