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
constexpr size_t tile_rows = lanes == 16 ? 12 : 6;  // AVX-512 has twice the registers
constexpr size_t block_bins = 256;                  // a strip of this depth stays in L1

/// Adds the products of tile_rows rows and one strip to `totals`, which has a line of strip_columns for each row.
HWY_NOINLINE void add_tile(const float* const* rows, const float* strip, size_t depth, float* totals) {
  const FloatTag d;
  hn::Vec<FloatTag> left[tile_rows], right[tile_rows];
#pragma GCC unroll 12
  for (size_t i = 0; i < tile_rows; ++i) {
    left[i] = Load(d, totals + i * strip_columns);
    right[i] = Load(d, totals + i * strip_columns + lanes);
  }
  for (size_t bin = 0; bin < depth; ++bin) {
    const auto first = Load(d, strip + bin * strip_columns), second = Load(d, strip + bin * strip_columns + lanes);
#pragma GCC unroll 12
    for (size_t i = 0; i < tile_rows; ++i) {
      const auto value = Set(d, rows[i][bin]);
      left[i] = MulAdd(value, first, left[i]);
      right[i] = MulAdd(value, second, right[i]);
    }
  }
#pragma GCC unroll 12
  for (size_t i = 0; i < tile_rows; ++i) {
    Store(left[i], d, totals + i * strip_columns);
    Store(right[i], d, totals + i * strip_columns + lanes);
  }
}

/// Copies one line of a strip, of which only `columns` may exist.
HWY_INLINE void copy_line(const float* from, float* to, size_t columns) {
  if (columns >= strip_columns) {
    hwy::CopyBytes<strip_columns * sizeof(float)>(from, to);
  } else {
    std::copy_n(from, columns, to);
  }
}

void multiply_dense(const Points& rows, Range range, const Points& weights, std::span<float> out) {
  const size_t width = weights.bins;
  constexpr size_t block_rows = 192;
  HWY_ALIGN float strip[block_bins * strip_columns] = {}, totals[tile_rows * strip_columns] = {};
  for (size_t block = 0; block < range.size(); block += block_rows) {
    const size_t block_end = std::min(range.size(), block + block_rows);
    for (size_t bin = 0; bin < rows.bins; bin += block_bins) {
      const size_t depth = std::min(block_bins, rows.bins - bin);
      for (size_t column = 0; column < width; column += strip_columns) {
        const size_t columns = width - column;
        for (size_t i = 0; i < depth; ++i) {
          copy_line(&weights.values[(bin + i) * width + column], strip + i * strip_columns, columns);
        }
        for (size_t first = block; first < block_end; first += tile_rows) {
          const float* sources[tile_rows];
          for (size_t i = 0; i < tile_rows; ++i) {
            const size_t row = std::min(first + i, block_end - 1);
            sources[i] = &rows.values[(range.first + row) * rows.bins + bin];
            copy_line(&out[row * width + column], totals + i * strip_columns, columns);
          }
          add_tile(sources, strip, depth, totals);
          for (size_t i = 0; i < std::min(tile_rows, block_end - first); ++i) {
            copy_line(totals + i * strip_columns, &out[(first + i) * width + column], columns);
          }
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
