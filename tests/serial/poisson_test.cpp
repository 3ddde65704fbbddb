#include "kernels/poisson.hpp"

#include <cmath>
#include <map>

#include <gtest/gtest.h>

namespace aitch {
namespace {

TEST(Poisson, MixedMeansFollowTheirDistributions) {
  const std::vector<float> kinds{0, 0.001F, 0.7F, 9, 47.9F, 48, 300, 1e6F, 3};
  constexpr size_t draws = 40'000;
  std::vector<float> means;
  for (size_t i = 0; i < draws; ++i) means.insert(means.end(), kinds.begin(), kinds.end());
  std::vector<double> counts(means.size());
  RandomStream random(1, 2);
  kernels::draw_poisson(random, means, counts);

  for (size_t kind = 0; kind < kinds.size(); ++kind) {
    const double mean = kinds[kind];
    std::map<double, double> seen;
    for (size_t i = kind; i < counts.size(); i += kinds.size()) seen[counts[i]] += 1.0 / draws;
    double drawn = 0, exact = 0, widest_gap = 0;
    for (double k = std::max(0.0, std::floor(mean - 8 * std::sqrt(mean))); k <= seen.rbegin()->first; ++k) {
      drawn += seen[k];
      exact += mean == 0 ? 1 : std::exp(k * std::log(mean) - mean - std::lgamma(k + 1));
      widest_gap = std::max(widest_gap, std::abs(drawn - exact));
    }
    EXPECT_LT(widest_gap, 1.95 / std::sqrt(draws)) << mean;  // Kolmogorov-Smirnov, at 0.001
    EXPECT_LE(seen.rbegin()->first, mean + 7 * std::sqrt(mean) + 2) << mean;
  }
}

}  // namespace
}  // namespace aitch
