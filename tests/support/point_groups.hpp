#pragma once

#include "kernels/random.hpp"

namespace aitch::testing_support {

/// Rows take turns among three groups: a narrow one inside a wide one, and a third apart. Their variance is about 1.
inline Points three_groups(size_t rows, size_t dimensions) {
  Points points = Points::zeros(rows, dimensions);
  for (size_t row = 0; row < rows; ++row) {
    RandomStream random(1, row);
    const double spread = std::array{0.1, 0.8, 0.3}[row % 3];
    for (float& value : points.values_of(row)) value = static_cast<float>(spread * random.normal());
    points.values_of(row)[0] += row % 3 == 2 ? 3.0F : -1.5F;
  }
  return points;
}

}  // namespace aitch::testing_support
