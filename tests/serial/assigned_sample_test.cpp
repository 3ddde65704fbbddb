#include "medoids/assigned_sample.hpp"

#include <numbers>

#include <gtest/gtest.h>

#include "support/histograms.hpp"

namespace aitch {
namespace {

/// Makes random swaps, and compares each price and each state with a sample that starts afresh.
void expect_swaps_like_fresh_starts(const char* metric, bool sparse, size_t clusters) {
  const Points points = testing_support::random_points({.rows = 150, .bins = 8, .sparse = sparse, .depth = 12}, metric);
  const CostScale scale(fixed_metric_distance(metric), points, std::numbers::pi);
  const std::vector<uint32_t> rows = numbers_in({0, 150});
  std::vector<uint32_t> medoids = numbers_in({0, static_cast<int64_t>(clusters)});
  AssignedSample sample(scale, rows, points.take(medoids));
  RandomStream random(6, 0);
  for (int step = 0; step < 30; ++step) {
    const auto row = static_cast<uint32_t>(random.below(150));
    const size_t slot = random.below(clusters);
    const Points candidate = points.take(std::array{row});
    const Rows<int32_t> keys = sample.keys_to(candidate);
    const std::vector<int64_t> prices = sample.price_swaps(candidate);
    ASSERT_EQ(prices, sample.price_swaps(keys[0].values));

    const int64_t before = sample.total_cost();
    sample.swap(slot, candidate[0], keys[0].values);
    medoids[slot] = row;
    const AssignedSample fresh(scale, rows, points.take(medoids));
    ASSERT_EQ(prices[slot], fresh.total_cost() - before);
    ASSERT_EQ(sample.price_swaps(points.slice({0, 9})), fresh.price_swaps(points.slice({0, 9})));
    for (size_t member = 0; member < rows.size(); ++member) {
      ASSERT_EQ(sample.nearest(member).slot, fresh.nearest(member).slot);
      ASSERT_EQ(sample.second(member).slot, fresh.second(member).slot);
    }
  }
}

TEST(AssignedSample, PricesAndSwapsEqualStartingAfresh) {
  for (const char* metric : {"fisher", "tv"}) {
    for (const bool sparse : {false, true}) {
      for (const size_t clusters : {1, 2, 9}) expect_swaps_like_fresh_starts(metric, sparse, clusters);
    }
  }
}

TEST(AssignedSample, SwapsInTurnGainAtLeastTheirPrices) {
  const Points points = testing_support::random_points({.rows = 150, .bins = 8});
  const CostScale scale(Distance::angle, points, std::numbers::pi);
  for (const int64_t clusters : {1, 2, 9}) {
    const Points candidates = points.slice({20, 20 + clusters});
    const std::vector<int64_t> order = sample_without_replacement(clusters, clusters, 3);
    const std::vector<int32_t> slots(order.begin(), order.end());
    const AssignedSample before(scale, numbers_in({0, 150}), points.slice({0, clusters}));
    const std::vector<int64_t> prices = before.price_in_turn(candidates, slots);
    int64_t bound = before.total_cost();
    for (size_t made = 1; made <= clusters; ++made) {
      bound += prices[made - 1];
      AssignedSample after = before;
      after.swap_all(candidates, std::span(slots).first(made));
      EXPECT_LE(after.total_cost(), bound);
      EXPECT_TRUE(after.total_cost() == bound || (made > 1 && made < clusters));  // only then can a third medoid count
    }
  }
}

}  // namespace
}  // namespace aitch
