#include "metric/learn/split_trial.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "metric/learn/scorecard.hpp"
#include "simplex/aitchison.hpp"
#include "support/histograms.hpp"

namespace aitch {
namespace {

using testing_support::random_histograms;

double weighted_mean(const TrialScores& scores) {
  return std::inner_product(scores.values.begin(), scores.values.end(), scores.weights.begin(), 0.0) /
         std::accumulate(scores.weights.begin(), scores.weights.end(), 0.0);
}

TrialScores score(const Counts& counts, const char* name = "fisher") {
  const Metric metric = fixed_metric(name, counts.bins);
  return SplitTrial(counts, 7).score(trial_metric(metric));
}

TEST(NearestWithin, MatchesSortedDistances) {
  for (const char* name : {"fisher", "euclidean", "tv", "ilr"}) {
    for (const bool sparse : {false, true}) {
      const Distance kind = fixed_metric_distance(name);
      const Points points = testing_support::random_points({.rows = 130, .bins = 21, .sparse = sparse}, name);
      const NearestLists lists = nearest_within(points, kind, 5), some = nearest_within(points, kind, 5, {50, 130});
      EXPECT_EQ(some.members, std::vector(lists.members.begin() + 250, lists.members.end()));
      for (size_t row = 0; row < points.size(); ++row) {
        std::vector<float> apart;
        for (size_t other = 0; other < points.size(); ++other) {
          apart.push_back(distance(kind, points[row], points[other], points.bins));
        }
        std::vector<float> sorted = apart;
        std::ranges::sort(sorted);
        for (const int32_t found : lists.of(row)) {
          EXPECT_NE(found, row);
          EXPECT_EQ(std::ranges::count(lists.of(row), found), 1);
          EXPECT_LE(apart[found], sorted[5] + 2e-4) << name;
        }
      }
    }
  }
}

TEST(SplitTrial, GroupsOfElevenAgreeFullyButForChance) {
  const Counts centres = random_histograms({.rows = 20, .bins = 40, .groups = 20, .depth = 5000});
  Counts counts(40, false);
  for (size_t row = 0; row < 220; ++row) counts.append(centres[row % 20]);
  for (const char* name : {"fisher", "cosine", "js"})
    EXPECT_NEAR(weighted_mean(score(counts, name)), 1 - 10.0 / 220, 1e-12);
}

TEST(SplitTrial, IndependentBinsAndHubsScoreNothing) {
  EXPECT_NEAR(weighted_mean(score(random_histograms({.rows = 1000, .bins = 40, .groups = 1}))), 0, 0.005);
  // Equal rows all list the first few, in both halves.
  Counts equal = Counts::zeros(500, 10);
  std::ranges::fill(equal.values, 3);
  EXPECT_NEAR(weighted_mean(score(equal)), 0, 0.005);
}

TEST(SplitTrial, RowsWithAnEmptyHalfHaveNoWeight) {
  Counts counts = random_histograms({});
  std::ranges::fill(counts.values_of(5), 0);
  counts.values_of(5)[3] = 9;
  const TrialScores scores = score(counts);
  EXPECT_EQ(scores.weights[5], 0);
  EXPECT_GT(scores.weights[6], 0);
}

TEST(SplitTrial, DenseAndSparseRowsScoreAlike) {
  const Counts counts = random_histograms({.rows = 300, .bins = 61, .depth = 60});
  const TrialScores dense = score(counts), sparse = score(counts.with_layout(true));
  EXPECT_NEAR(weighted_mean(dense), weighted_mean(sparse), 1e-3);
  EXPECT_GT(dense.prediction, 0.1);
  EXPECT_NEAR(dense.prediction, sparse.prediction, 1e-4);
  EXPECT_NEAR(dense.total_tracking, sparse.total_tracking, 1e-3);
}

TEST(SplitTrial, SeesNeighborsThatFollowRowTotals) {
  Counts counts = random_histograms({.rows = 400, .bins = 40});
  for (size_t row = 0; row < counts.size(); row += 4) {
    for (double& value : counts.values_of(row)) value *= 1e305;
  }
  EXPECT_GT(score(counts).total_tracking, 0.9);
  for (size_t row = 0; row < counts.size(); ++row) close(counts[row].values, counts.values_of(row));
  EXPECT_EQ(score(counts).total_tracking, 0);
}

TEST(Scorecard, TakesTheLargerOfTwoErrors) {
  const Scorecard card{{{1, 3, 0}, {1, 1, 0}}, {{2, 2}, {1, 1}}};
  EXPECT_DOUBLE_EQ(card.mean().value, 2);
  EXPECT_DOUBLE_EQ(card.mean().error, 1);
  const Scorecard other{{{0, 2, 0}, {1, 1, 0}}, {{-1, 3}, {1, 1}}};
  EXPECT_DOUBLE_EQ(card.gain_over(other).value, 1);
  EXPECT_DOUBLE_EQ(card.gain_over(other).error, 2);
}

}  // namespace
}  // namespace aitch
