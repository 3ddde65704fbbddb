#include "cluster/assigned_sample.hpp"

#include <numbers>

#include <gtest/gtest.h>

#include "support/histograms.hpp"

namespace aitch {
namespace {

int64_t total_cost(const AssignedSample& sample) {
  int64_t total = 0;
  for (size_t member = 0; member < sample.rows().size(); ++member) total += sample.nearest(member).cost;
  return total;
}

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

    const int64_t before = total_cost(sample);
    sample.swap(slot, candidate[0], keys[0].values);
    medoids[slot] = row;
    const AssignedSample fresh(scale, rows, points.take(medoids));
    ASSERT_EQ(prices[slot], total_cost(fresh) - before);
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

}  // namespace
}  // namespace aitch
