#pragma once

#include <cmath>

#include "kernels/random.hpp"
#include "simplex/mapper.hpp"

namespace aitch::testing_support {

struct HistogramShape {
  size_t rows = 100;
  size_t bins = 20;
  bool sparse = false;
  size_t groups = 4;   // row r is in group r % groups
  double depth = 200;  // about the total of a row; a small one gives zeros and ties
  uint64_t seed = 1;
};

/// Whole counts in loose groups, with no empty row.
inline Counts random_histograms(const HistogramShape& shape) {
  Counts counts = Counts::zeros(shape.rows, shape.bins);
  for (size_t row = 0; row < shape.rows; ++row) {
    RandomStream group(random_key(shape.seed, "test.group"), row % shape.groups);
    RandomStream own(random_key(shape.seed, "test.row"), row);
    for (double& count : counts.values_of(row)) {
      count =
          std::floor(shape.depth / static_cast<double>(2 * shape.bins) * std::exp(group.normal() + 0.7 * own.normal()));
    }
    counts.values_of(row)[own.below(shape.bins)] += 1;
  }
  return counts.with_layout(shape.sparse);
}

inline Points random_points(const HistogramShape& shape, const char* metric = "fisher") {
  return Mapper(fixed_metric(metric, shape.bins)).map(random_histograms(shape));
}

}  // namespace aitch::testing_support
