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

/// Weights cut to 16 bits, which is three digits. A sparse product waits for its weights to come from the cache, so it
/// is nearly twice as quick with these.
class HalvedWeights {
 public:
  explicit HalvedWeights(const Points& weights);

  /// As kernels::multiply, of sparse rows.
  Points multiply(const Points& rows) const;

 private:
  size_t columns_, words_;
  Buffer<uint32_t> lines_;
};

/// Of a sparse row and a dense one.
float sparse_dot(PointView row, std::span<const float> dense);

/// The same as multiply(rows.transposed(), weights), for sparse `rows`, without making that copy.
Points multiply_transposed(const Points& rows, const Points& weights);

}  // namespace aitch::kernels
