#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "present/export/connectivities.hpp"

namespace aitch {

TEST(Connectivities, BandsOfAnySizeMakeTheWholeGraph) {
  constexpr int32_t rows = 60, k = 5;
  std::mt19937 random(1);
  SparseGraph distances;
  for (int32_t row = 0; row < rows; ++row) {
    std::vector<int32_t> steps(rows - 1);
    std::iota(steps.begin(), steps.end(), 1);
    std::shuffle(steps.begin(), steps.end(), random);
    for (int32_t i = 0; i < k && row % 7 != 0; ++i) {
      distances.columns.push_back((row + steps[i]) % rows);
      distances.values.push_back(static_cast<float>(i * (row % 3)));
    }
    distances.offsets.push_back(std::ssize(distances.values));
  }
  const NeighborScan backwards = [&](const auto& take) {
    for (int32_t row = rows - 1; row >= 0; --row) {
      const int64_t first = distances.offsets[row], count = distances.offsets[row + 1] - first;
      take(row, std::span(distances.columns).subspan(first, count), std::span(distances.values).subspan(first, count));
    }
  };
  const SparseGraph whole = fuzzy_connectivities(distances);
  for (const size_t most_edges : {1, 25, 300}) {
    SparseGraph joined;
    for_each_band_of_connectivities(rows, backwards, most_edges, [&](const SparseGraph& band) {
      EXPECT_TRUE(band.values.size() <= most_edges || band.offsets.size() == 2);
      for (const int64_t end : std::span(band.offsets).subspan(1))
        joined.offsets.push_back(std::ssize(joined.values) + end);
      joined.columns.insert(joined.columns.end(), band.columns.begin(), band.columns.end());
      joined.values.insert(joined.values.end(), band.values.begin(), band.values.end());
    });
    EXPECT_EQ(joined.offsets, whole.offsets);
    EXPECT_EQ(joined.columns, whole.columns);
    EXPECT_EQ(joined.values, whole.values);
  }
}

}  // namespace aitch
