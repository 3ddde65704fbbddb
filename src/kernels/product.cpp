#include "kernels/product.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/product.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

using FloatTag = hn::CappedTag<float, 16>;
constexpr size_t lanes = hn::MaxLanes(FloatTag());
constexpr size_t strip_columns = 2 * lanes;
constexpr size_t tile_rows = 6;
constexpr size_t block_bins = 256;  // a strip of this depth stays in L1

/// Adds the products of up to six rows and one strip to `out`.
HWY_INLINE void add_tile(const float* rows, size_t row_stride, size_t count, const float* strip, size_t depth,
                         float* out, size_t out_stride, size_t columns) {
  const FloatTag d;
  const float* row[tile_rows];
  hn::Vec<FloatTag> left[tile_rows], right[tile_rows];
#pragma GCC unroll 6
  for (size_t i = 0; i < tile_rows; ++i) {
    const size_t source = std::min(i, count - 1);
    row[i] = rows + source * row_stride;
    left[i] = load_padded(d, out + source * out_stride, columns, 0.0F);
    right[i] = columns > lanes ? load_padded(d, out + source * out_stride + lanes, columns - lanes, 0.0F) : Zero(d);
  }
  for (size_t bin = 0; bin < depth; ++bin) {
    const auto first = Load(d, strip + bin * strip_columns), second = Load(d, strip + bin * strip_columns + lanes);
#pragma GCC unroll 6
    for (size_t i = 0; i < tile_rows; ++i) {
      const auto value = Set(d, row[i][bin]);
      left[i] = MulAdd(value, first, left[i]);
      right[i] = MulAdd(value, second, right[i]);
    }
  }
#pragma GCC unroll 6
  for (size_t i = 0; i < tile_rows; ++i) {
    if (i >= count) break;
    store_part(left[i], d, out + i * out_stride, columns);
    if (columns > lanes) store_part(right[i], d, out + i * out_stride + lanes, columns - lanes);
  }
}

void multiply_dense(const Points& rows, Range range, const Points& weights, std::span<float> out) {
  const FloatTag d;
  const size_t width = weights.bins;
  constexpr size_t block_rows = 32 * tile_rows;
  HWY_ALIGN float strip[block_bins * strip_columns];
  for (size_t block = 0; block < range.size(); block += block_rows) {
    const size_t block_end = std::min(range.size(), block + block_rows);
    for (size_t bin = 0; bin < rows.bins; bin += block_bins) {
      const size_t depth = std::min(block_bins, rows.bins - bin);
      for (size_t column = 0; column < width; column += strip_columns) {
        const size_t columns = width - column;
        for (size_t i = 0; i < depth; ++i) {
          const float* source = weights.values.data() + (bin + i) * width + column;
          Store(load_padded(d, source, columns, 0.0F), d, strip + i * strip_columns);
          Store(columns > lanes ? load_padded(d, source + lanes, columns - lanes, 0.0F) : Zero(d), d,
                strip + i * strip_columns + lanes);
        }
        for (size_t row = block; row < block_end; row += tile_rows) {
          add_tile(rows.values.data() + (range.first + row) * rows.bins + bin, rows.bins,
                   std::min(tile_rows, block_end - row), strip, depth, out.data() + row * width + column, width,
                   columns);
        }
      }
    }
  }
}

void multiply_sparse(const Points& rows, Range range, const Points& weights, std::span<float> out) {
  const FloatTag d;
  const size_t width = weights.bins;
  for (size_t row = 0; row < range.size(); ++row) {
    const PointView source = rows[range.first + row];
    float* target = out.data() + row * width;
    for (size_t entry = 0; entry < source.size(); ++entry) {
      const auto value = Set(d, source.values[entry]);
      const float* line = weights.values.data() + source.indices[entry] * width;
      for (size_t column = 0; column < width; column += lanes) {
        const size_t left = width - column;
        store_part(
            MulAdd(value, load_padded(d, line + column, left, 0.0F), load_padded(d, target + column, left, 0.0F)), d,
            target + column, left);
      }
    }
  }
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(multiply_dense);
HWY_EXPORT(multiply_sparse);

void multiply(const Points& rows, Range range, const Points& weights, std::span<float> out) {
  std::fill_n(out.data(), range.size() * weights.bins, 0.0F);
  (rows.sparse ? HWY_DYNAMIC_DISPATCH(multiply_sparse) : HWY_DYNAMIC_DISPATCH(multiply_dense))(rows, range, weights,
                                                                                               out);
}

}  // namespace aitch::kernels
#endif
