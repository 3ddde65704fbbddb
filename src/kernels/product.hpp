#pragma once

#include "core/rows.hpp"

namespace aitch::kernels {

/// The float matrix product of some dense or sparse `rows` and the dense `weights`, which has one row for each bin.
/// `out` gets `weights.bins` values a row. Each is summed in the order of the bins, whatever the range.
void multiply(const Points& rows, Range range, const Points& weights, std::span<float> out);

inline Points multiply(const Points& rows, Range range, const Points& weights) {
  Points product(weights.bins, false);
  product.values.resize(range.size() * weights.bins);
  multiply(rows, range, weights, product.values);
  return product;
}

inline Points multiply(const Points& rows, const Points& weights) {
  return multiply(rows, {0, static_cast<int64_t>(rows.size())}, weights);
}

}  // namespace aitch::kernels
