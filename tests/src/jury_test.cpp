#include "cluster/jury.hpp"

#include <numbers>

#include <gtest/gtest.h>

#include "support/histograms.hpp"

namespace aitch {
namespace {

int64_t total_cost(const Jury& jury) {
  int64_t total = 0;
  for (size_t juror = 0; juror < jury.rows().size(); ++juror) total += jury.nearest(juror).cost;
  return total;
}

/// Makes random swaps, and compares each price and each state with a jury that starts afresh.
void expect_swaps_like_fresh_starts(const char* metric, bool sparse, size_t clusters) {
  const Points points = testing_support::random_points({.rows = 150, .bins = 8, .sparse = sparse, .depth = 12}, metric);
  const CostScale scale(fixed_metric_distance(metric), points, std::numbers::pi);
  const std::vector<uint32_t> rows = numbers_in({0, 150});
  std::vector<uint32_t> medoids = numbers_in({0, static_cast<int64_t>(clusters)});
  Jury jury(scale, rows, points.take(medoids));
  RandomStream random(6, 0);
  for (int step = 0; step < 30; ++step) {
    const auto row = static_cast<uint32_t>(random.below(150));
    const size_t slot = random.below(clusters);
    const Points candidate = points.take(std::array{row});
    const Rows<int32_t> keys = jury.keys_to(candidate);
    const std::vector<int64_t> prices = jury.price_swaps(candidate);
    ASSERT_EQ(prices, jury.price_swaps(keys[0].values));

    const int64_t before = total_cost(jury);
    jury.swap(slot, candidate[0], keys[0].values);
    medoids[slot] = row;
    const Jury fresh(scale, rows, points.take(medoids));
    ASSERT_EQ(prices[slot], total_cost(fresh) - before);
    ASSERT_EQ(jury.price_swaps(points.slice({0, 9})), fresh.price_swaps(points.slice({0, 9})));
    for (size_t juror = 0; juror < rows.size(); ++juror) {
      ASSERT_EQ(jury.nearest(juror).slot, fresh.nearest(juror).slot);
      ASSERT_EQ(jury.second(juror).slot, fresh.second(juror).slot);
    }
  }
}

TEST(Jury, PricesAndSwapsEqualStartingAfresh) {
  for (const char* metric : {"fisher", "tv"}) {
    for (const bool sparse : {false, true}) {
      for (const size_t clusters : {1, 2, 9}) expect_swaps_like_fresh_starts(metric, sparse, clusters);
    }
  }
}

}  // namespace
}  // namespace aitch
