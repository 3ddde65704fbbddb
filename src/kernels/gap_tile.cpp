#include "kernels/gap_tile.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gap_tile.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

size_t strip_width() { return 1; }

void gap_tile(const GapTile& tile) {
  for (size_t query = 0; query < tile.query_count; ++query) {
    for (size_t column = 0; column < tile.columns; ++column) {
      const int16_t* code = tile.strips + column * 2 * tile.pairs;
      int32_t dot = 0;
      for (size_t bin = 0; bin < 2 * tile.pairs; ++bin) dot += tile.queries[query][bin] * code[bin];
      tile.gaps[query * tile.columns + column] = tile.query_offsets[query] + tile.column_offsets[column] - dot;
    }
  }
}

#else

using WideTag = hn::CappedTag<int32_t, 16>;
using NarrowTag = hn::Repartition<int16_t, WideTag>;
constexpr size_t lanes = hn::MaxLanes(WideTag());

size_t strip_width() { return 2 * lanes; }

/// `total` plus the products of adjacent pairs: one vpmaddwd and one add on x86.
HWY_INLINE hn::Vec<WideTag> add_products(hn::Vec<WideTag> total, hn::Vec<NarrowTag> a, hn::Vec<NarrowTag> b) {
  const WideTag d;
  auto odd = Zero(d);
  const auto even = ReorderWidenMulAccumulate(d, a, b, Zero(d), odd);
  return Add(total, RearrangeToOddPlusEven(even, odd));
}

template <size_t Queries>
HWY_NOINLINE void gap_block(const GapTile& tile, size_t first, size_t column) {
  const WideTag d;
  const NarrowTag d16;
  const size_t pairs = tile.pairs, stride = tile.columns;
  const int16_t* strip = tile.strips + column * 2 * pairs;
  const int16_t* query[Queries];
  hn::Vec<WideTag> left[Queries], right[Queries];
#pragma GCC unroll 6
  for (size_t i = 0; i < Queries; ++i) {
    query[i] = tile.queries[first + i];
    left[i] = right[i] = Zero(d);
  }
  for (size_t pair = 0; pair < pairs; ++pair, strip += 4 * lanes) {
    const auto left_columns = Load(d16, strip), right_columns = Load(d16, strip + 2 * lanes);
#pragma GCC unroll 6
    for (size_t i = 0; i < Queries; ++i) {
      int32_t both;
      std::memcpy(&both, query[i] + 2 * pair, sizeof both);
      const auto repeated = BitCast(d16, Set(d, both));
      left[i] = add_products(left[i], repeated, left_columns);
      right[i] = add_products(right[i], repeated, right_columns);
    }
  }
  const auto left_offsets = LoadU(d, tile.column_offsets + column);
  const auto right_offsets = LoadU(d, tile.column_offsets + column + lanes);
  int32_t* out = tile.gaps + first * stride + column;
  const int32_t* query_offsets = tile.query_offsets + first;
#pragma GCC unroll 6
  for (size_t i = 0; i < Queries; ++i, out += stride) {
    const auto offset = Set(d, query_offsets[i]);
    StoreU(Sub(Add(offset, left_offsets), left[i]), d, out);
    StoreU(Sub(Add(offset, right_offsets), right[i]), d, out + lanes);
  }
}

void gap_tile(const GapTile& tile) {
  for (size_t column = 0; column < tile.columns; column += 2 * lanes) {
    size_t first = 0;
    for (; first + 5 <= tile.query_count; first += 5) gap_block<5>(tile, first, column);
    for (; first + 2 <= tile.query_count; first += 2) gap_block<2>(tile, first, column);
    if (first < tile.query_count) gap_block<1>(tile, first, column);
  }
}

#endif

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(strip_width);
HWY_EXPORT(gap_tile);

size_t strip_columns() { return HWY_DYNAMIC_DISPATCH(strip_width)(); }
void compute_gap_tile(const GapTile& tile) { HWY_DYNAMIC_DISPATCH(gap_tile)(tile); }

}  // namespace aitch::kernels
#endif
