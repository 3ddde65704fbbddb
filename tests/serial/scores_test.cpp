#include <cmath>

#include <gtest/gtest.h>

#include "scores/clustering.hpp"
#include "scores/vote.hpp"

namespace aitch {
namespace {

TEST(Scores, MatchAWorkedCase) {
  // Of 15 pairs, 6 share a class, 3 share a cluster and 2 share both; so beta^2 = 9/6. The last row is unlabelled.
  const std::vector<int32_t> labels{0, 0, 0, 1, 1, 1, -1}, clusters{0, 0, 1, 1, 2, 2, 0};
  const ClusterScores scores = score_overlaps(count_overlaps(labels, clusters));
  const double precision = 2.0 / 3, recall = 2.0 / 6;
  EXPECT_DOUBLE_EQ(scores.f_beta, 2.5 * precision * recall / (1.5 * precision + recall));
  EXPECT_DOUBLE_EQ(scores.ari, (2 - 1.2) / (4.5 - 1.2));
  EXPECT_NEAR(scores.nmi, 2 * (2.0 / 3 * std::log(2)) / (std::log(2) + std::log(3)), 1e-12);
}

TEST(Scores, TheNearestBreaksATiedVote) {
  const auto vote = [](const std::vector<int32_t>& labels) { return majority_label<int32_t>(labels); };
  EXPECT_EQ(vote({3, 1, 1, 3, 2}), 3);
  EXPECT_EQ(vote({3, 1, 1}), 1);
  EXPECT_EQ(vote({-1, -1, 4}), 4);
  EXPECT_EQ(vote({-1}), -1);
}

}  // namespace
}  // namespace aitch
