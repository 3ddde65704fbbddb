#include <gtest/gtest.h>

#include "support/histograms.hpp"

namespace aitch {
namespace {

/// Each bin becomes from one to four, in proportions that are the same in every row.
Counts split_bins(const Counts& counts, uint64_t seed) {
  std::vector<std::pair<size_t, double>> parts;
  RandomStream random(random_key(seed, "test.split"), 0);
  for (size_t bin = 0; bin < counts.bins; ++bin) {
    double left = 1;
    for (size_t more = random.below(4); more > 0; --more) {
      parts.emplace_back(bin, left * random.uniform());
      left -= parts.back().second;
    }
    parts.emplace_back(bin, left);
  }
  Counts split(parts.size(), false);
  for (size_t row = 0; row < counts.size(); ++row) {
    for (const auto& [bin, share] : parts) split.values.push_back(share * counts[row].values[bin]);
  }
  return split;
}

float largest_change(const char* metric, uint64_t seed) {
  const Counts counts = testing_support::random_histograms({.rows = 12, .bins = 3 + 5 * seed, .seed = seed});
  const Counts split = split_bins(counts, seed);
  const Points before = Mapper(fixed_metric(metric, counts.bins)).map(counts);
  const Points after = Mapper(fixed_metric(metric, split.bins)).map(split);
  float largest = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      largest = std::max(largest, std::abs(distance(Distance::angle, before[i], before[j], before.bins) -
                                           distance(Distance::angle, after[i], after[j], after.bins)));
    }
  }
  return largest;
}

TEST(Invariance, SplittingBinsChangesCosineButNotTheFisherDistance) {
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    EXPECT_LT(largest_change("fisher", seed), 1e-6);
    EXPECT_GT(largest_change("cosine", seed), 1e-2);
  }
}

}  // namespace
}  // namespace aitch
