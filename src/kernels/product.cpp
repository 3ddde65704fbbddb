#include "kernels/product.hpp"

#include <bit>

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

/// `target[column] += value * line[column]`, from `first` to `width`.
HWY_INLINE void add_rest(float value, const float* line, float* target, size_t first, size_t width) {
  const FloatTag d;
  for (size_t column = first; column < width; column += lanes) {
    const size_t left = width - column;
    store_part(
        MulAdd(Set(d, value), load_padded(d, line + column, left, 0.0F), load_padded(d, target + column, left, 0.0F)),
        d, target + column, left);
  }
}

template <size_t count>
HWY_INLINE void gather_strip(PointView source, const float* weights, size_t width, float* target) {
  const FloatTag d;
  hn::Vec<FloatTag> sums[count];
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) sums[i] = LoadU(d, target + i * lanes);
  for (size_t entry = 0; entry < source.size(); ++entry) {
    const auto value = Set(d, source.values[entry]);
    const float* line = weights + source.indices[entry] * width;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) sums[i] = MulAdd(value, LoadU(d, line + i * lanes), sums[i]);
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) StoreU(sums[i], d, target + i * lanes);
}

template <size_t count>
HWY_INLINE void scatter_strip(PointView source, const float* weights, size_t width, float* out) {
  const FloatTag d;
  hn::Vec<FloatTag> held[count];
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) held[i] = LoadU(d, weights + i * lanes);
  for (size_t entry = 0; entry < source.size(); ++entry) {
    const auto value = Set(d, source.values[entry]);
    float* line = out + source.indices[entry] * width;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) StoreU(MulAdd(value, held[i], LoadU(d, line + i * lanes)), d, line + i * lanes);
  }
}

/// Of ascending `bins`.
HWY_INLINE size_t count_below(std::span<const int32_t> bins, int32_t end) {
  const hn::RebindToSigned<FloatTag> d;
  size_t count = 0;
  for (; count + lanes <= bins.size(); count += lanes) {
    const size_t below = CountTrue(d, Lt(LoadU(d, &bins[count]), Set(d, end)));
    if (below < lanes) return count + below;
  }
  while (count < bins.size() && bins[count] < end) ++count;
  return count;
}

/// Calls `visit(row, its entries in a band of bins)`. Rows that are long enough go through band after band together, so
/// that the bins' lines stay in the second cache.
template <class Visit>
HWY_INLINE void for_each_piece(const Points& rows, Range range, size_t width, Visit visit) {
  constexpr size_t together = 1024, least_piece = 16;
  constexpr size_t band_bytes = size_t{512} << 10;
  for (size_t first = range.first; first < range.end; first += together) {
    const Range tile = batch_at(first, together, range.end);
    const size_t per_row = (rows.offsets[tile.end] - rows.offsets[first]) / tile.size();
    const size_t band =
        std::max(divide_up(band_bytes, width * sizeof(float)), divide_up(least_piece * rows.bins, per_row + 1));
    size_t taken[together] = {};
    for (size_t end_bin = band; end_bin < rows.bins + band; end_bin += band) {
      for (size_t i = 0; i < tile.size(); ++i) {
        const PointView row = rows[first + i];
        size_t end = end_bin >= rows.bins ? row.size() : taken[i];
        end += count_below(row.indices.subspan(end), static_cast<int32_t>(std::min(end_bin, rows.bins)));
        const size_t start = std::exchange(taken[i], end);
        visit(first + i,
              PointView{row.values.subspan(start, end - start), row.indices.subspan(start, end - start), true});
      }
    }
  }
}

void multiply_sparse(const Points& rows, Range range, const Points& weights, std::span<float> out) {
  const size_t width = weights.bins;
  for_each_piece(rows, range, width, [&](size_t row, PointView piece) HWY_ATTR {
    float* target = out.data() + (row - range.first) * width;
    const float* lines = weights.values.data();
    size_t column = 0;
    for (; column + 8 * lanes <= width; column += 8 * lanes)
      gather_strip<8>(piece, lines + column, width, target + column);
    for (; column + 4 * lanes <= width; column += 4 * lanes)
      gather_strip<4>(piece, lines + column, width, target + column);
    for (; column + 2 * lanes <= width; column += 2 * lanes)
      gather_strip<2>(piece, lines + column, width, target + column);
    for (; column + lanes <= width; column += lanes) gather_strip<1>(piece, lines + column, width, target + column);
    for (size_t entry = 0; column < width && entry < piece.size(); ++entry) {
      add_rest(piece.values[entry], lines + piece.indices[entry] * width, target, column, width);
    }
  });
}

template <size_t pairs>
HWY_INLINE void gather_halved_strip(PointView source, const uint32_t* lines, size_t words, float* target) {
  const FloatTag d;
  const hn::RebindToUnsigned<FloatTag> du;
  hn::Vec<FloatTag> first[pairs], second[pairs];
#pragma GCC unroll 4
  for (size_t i = 0; i < pairs; ++i) {
    first[i] = LoadU(d, target + i * lanes);
    second[i] = LoadU(d, target + words + i * lanes);
  }
  for (size_t entry = 0; entry < source.size(); ++entry) {
    const auto value = Set(d, source.values[entry]);
    const uint32_t* line = lines + source.indices[entry] * words;
#pragma GCC unroll 4
    for (size_t i = 0; i < pairs; ++i) {
      const auto both = LoadU(du, line + i * lanes);
      first[i] = MulAdd(value, BitCast(d, hn::ShiftLeft<16>(both)), first[i]);
      second[i] = MulAdd(value, BitCast(d, both), second[i]);
    }
  }
#pragma GCC unroll 4
  for (size_t i = 0; i < pairs; ++i) {
    StoreU(first[i], d, target + i * lanes);
    StoreU(second[i], d, target + words + i * lanes);
  }
}

void multiply_halved(const Points& rows, const uint32_t* lines, size_t words, float* out) {
  for_each_piece(rows, {0, std::ssize(rows)}, words, [&](size_t row, PointView piece) HWY_ATTR {
    float* target = out + 2 * words * row;
    size_t word = 0;
    for (; word + 4 * lanes <= words; word += 4 * lanes)
      gather_halved_strip<4>(piece, lines + word, words, target + word);
    for (; word + 3 * lanes <= words; word += 3 * lanes)
      gather_halved_strip<3>(piece, lines + word, words, target + word);
    for (; word + 2 * lanes <= words; word += 2 * lanes)
      gather_halved_strip<2>(piece, lines + word, words, target + word);
    for (; word < words; word += lanes) gather_halved_strip<1>(piece, lines + word, words, target + word);
  });
}

float gathered_dot(PointView row, const float* dense) {
  const FloatTag d;
  const hn::RebindToSigned<FloatTag> di;
  auto sums = Zero(d);
  size_t entry = 0;
  for (; entry + lanes <= row.size(); entry += lanes) {
    sums = MulAdd(LoadU(d, &row.values[entry]), GatherIndex(d, dense, LoadU(di, &row.indices[entry])), sums);
  }
  float sum = GetLane(SumOfLanes(d, sums));
  for (; entry < row.size(); ++entry) sum += row.values[entry] * dense[row.indices[entry]];
  return sum;
}

void multiply_columns(const Points& rows, const Points& weights, float* out) {
  const size_t width = weights.bins;
  for_each_piece(rows, {0, std::ssize(rows)}, width, [&](size_t row, PointView piece) HWY_ATTR {
    const float* line = &weights.values[row * width];
    size_t column = 0;
    for (; column + 8 * lanes <= width; column += 8 * lanes)
      scatter_strip<8>(piece, line + column, width, out + column);
    for (; column + 4 * lanes <= width; column += 4 * lanes)
      scatter_strip<4>(piece, line + column, width, out + column);
    for (; column + lanes <= width; column += lanes) scatter_strip<1>(piece, line + column, width, out + column);
    for (size_t entry = 0; column < width && entry < piece.size(); ++entry) {
      add_rest(piece.values[entry], line, out + piece.indices[entry] * width, column, width);
    }
  });
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(multiply_dense);
HWY_EXPORT(multiply_sparse);
HWY_EXPORT(multiply_columns);
HWY_EXPORT(multiply_halved);

// A word has column j in its lower half, and is itself the float of column j + words_: its upper half is chosen so that
// the whole is as near as can be.
HalvedWeights::HalvedWeights(const Points& weights)
    : columns_(weights.bins), words_(round_up(weights.bins, 32) / 2), lines_(weights.size() * words_) {
  for (size_t bin = 0; bin < weights.size(); ++bin) {
    const auto bits = [&](size_t column) {
      return std::bit_cast<uint32_t>(column < columns_ ? weights[bin].values[column] : 0.0F);
    };
    for (size_t word = 0; word < words_; ++word) {
      const uint32_t lower = (bits(word) + 0x8000) >> 16, wanted = bits(words_ + word);
      const uint32_t size =
          std::max<uint32_t>((wanted & 0x7fffffff) + 0x8000, 0x800000 + lower) - lower;  // never subnormal
      lines_[bin * words_ + word] = (wanted & 0x80000000) | (size & 0x7fff0000) | lower;
    }
  }
}

Points HalvedWeights::multiply(const Points& rows) const {
  Points padded = Points::zeros(rows.size(), 2 * words_);
  if (!padded.values.empty()) HWY_DYNAMIC_DISPATCH(multiply_halved)(rows, lines_.data(), words_, padded.values.data());
  if (columns_ == padded.bins) return padded;
  Points product(columns_, false);
  for (size_t row = 0; row < rows.size(); ++row) product.append({padded[row].values.first(columns_)});
  return product;
}
HWY_EXPORT(gathered_dot);

float sparse_dot(PointView row, std::span<const float> dense) {
  return HWY_DYNAMIC_DISPATCH(gathered_dot)(row, dense.data());
}

Points multiply_transposed(const Points& rows, const Points& weights) {
  Points product = Points::zeros(rows.bins, weights.bins);
  if (!product.values.empty()) HWY_DYNAMIC_DISPATCH(multiply_columns)(rows, weights, product.values.data());
  return product;
}

void multiply(const Points& rows, Range range, const Points& weights, std::span<float> out) {
  if (weights.bins == 0) return;
  std::fill_n(out.data(), range.size() * weights.bins, 0.0F);
  (rows.sparse ? HWY_DYNAMIC_DISPATCH(multiply_sparse) : HWY_DYNAMIC_DISPATCH(multiply_dense))(rows, range, weights,
                                                                                               out);
}

}  // namespace aitch::kernels
#endif
