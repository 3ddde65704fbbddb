#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("no-tree-pre")  // with that pass, every total of a tile gets two registers, and they spill
#endif

#include "kernels/gap_tile.hpp"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/gap_tile.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "kernels/codes.hpp"
#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

size_t strip_width() { return 1; }

void gap_tile(const GapTile& tile) {
  for (size_t query = 0; query < tile.query_count; ++query) {
    for (size_t column = 0; column < tile.columns; ++column) {
      const int16_t* code = tile.strips + column * 2 * tile.pairs;
      int64_t dot = 0;
      for (size_t bin = 0; bin < 2 * tile.pairs; ++bin) {
        const int32_t a = tile.queries[query][bin], b = code[bin];
        dot += tile.narrow ? narrow_gap_factor * ((a & 255) * (b & 255) + (a >> 8) * (b >> 8)) : a * b;
      }
      tile.gaps[query * tile.stride + column] = static_cast<int32_t>(
          (tile.query_offsets[query] + tile.column_offsets[column] - dot) & (tile.narrow ? narrow_gap_mask : -1));
    }
  }
}

#else

using WideTag = hn::CappedTag<int32_t, 16>;
using HalfTag = hn::Repartition<int16_t, WideTag>;
constexpr size_t lanes = hn::MaxLanes(WideTag());

size_t strip_width() { return 2 * lanes; }

/// The products of the two 7-bit halves of each element. Highway 1.0 has no name for vpmaddubsw.
HWY_INLINE hn::Vec<HalfTag> byte_products(hn::Vec<HalfTag> a, hn::Vec<HalfTag> b) {
#if HWY_TARGET == HWY_AVX2
  return {_mm256_maddubs_epi16(a.raw, b.raw)};
#elif HWY_ARCH_X86 && HWY_TARGET < HWY_AVX2
  return {_mm512_maddubs_epi16(a.raw, b.raw)};
#else
  const auto low = Set(HalfTag(), 255);
  return Add(Mul(And(a, low), And(b, low)), Mul(hn::ShiftRight<8>(a), hn::ShiftRight<8>(b)));
#endif
}

struct WideSums {
  using Tag = WideTag;
  static HWY_INLINE hn::Vec<Tag> add_products(hn::Vec<Tag> total, hn::Vec<HalfTag> a, hn::Vec<HalfTag> b) {
    return Add(total, pair_products(WideTag(), a, b));
  }
  static HWY_INLINE hn::Vec<WideTag> gaps(hn::Vec<WideTag> offsets, hn::Vec<Tag> total) { return Sub(offsets, total); }
};

/// A gap between narrow codes fits 16 bits, so their dot product may wrap round, and is widened only at the end.
struct NarrowSums {
  using Tag = HalfTag;
  static HWY_INLINE hn::Vec<Tag> add_products(hn::Vec<Tag> total, hn::Vec<HalfTag> a, hn::Vec<HalfTag> b) {
    return Add(total, byte_products(a, b));
  }
  static HWY_INLINE hn::Vec<WideTag> gaps(hn::Vec<WideTag> offsets, hn::Vec<Tag> total) {
    return And(Sub(offsets, pair_products(WideTag(), total, Set(Tag(), narrow_gap_factor))),
               Set(WideTag(), narrow_gap_mask));
  }
};

template <class Sums, size_t Queries>
HWY_NOINLINE void gap_block(const GapTile& tile, size_t first, size_t column) {
  const WideTag d;
  const HalfTag d16;
  const size_t pairs = tile.pairs, stride = tile.stride;
  const int16_t* strip = tile.strips + column * 2 * pairs;
  const int16_t* query[Queries];
  hn::Vec<typename Sums::Tag> left[Queries], right[Queries];
#pragma GCC unroll 10
  for (size_t i = 0; i < Queries; ++i) {
    query[i] = tile.queries[first + i];
    left[i] = right[i] = Zero(typename Sums::Tag());
  }
  for (size_t pair = 0; pair < pairs; ++pair, strip += 4 * lanes) {
    const auto left_columns = Load(d16, strip), right_columns = Load(d16, strip + 2 * lanes);
#pragma GCC unroll 10
    for (size_t i = 0; i < Queries; ++i) {
      int32_t both;
      std::memcpy(&both, query[i] + 2 * pair, sizeof both);
      const auto repeated = BitCast(d16, Set(d, both));
      left[i] = Sums::add_products(left[i], repeated, left_columns);
      right[i] = Sums::add_products(right[i], repeated, right_columns);
    }
  }
  const auto left_offsets = LoadU(d, tile.column_offsets + column);
  const auto right_offsets = LoadU(d, tile.column_offsets + column + lanes);
  int32_t* out = tile.gaps + first * stride + column;
  const int32_t* query_offsets = tile.query_offsets + first;
#pragma GCC unroll 10
  for (size_t i = 0; i < Queries; ++i, out += stride) {
    const auto offset = Set(d, query_offsets[i]);
    StoreU(Sums::gaps(Add(offset, left_offsets), left[i]), d, out);
    StoreU(Sums::gaps(Add(offset, right_offsets), right[i]), d, out + lanes);
  }
}

template <class Sums>
void gap_blocks(const GapTile& tile) {
  for (size_t column = 0; column < tile.columns; column += 2 * lanes) {
    size_t first = 0;
    if constexpr (lanes == 16) {  // AVX-512 has twice the registers
      for (; first + 10 <= tile.query_count; first += 10) gap_block<Sums, 10>(tile, first, column);
    }
    for (; first + 5 <= tile.query_count; first += 5) gap_block<Sums, 5>(tile, first, column);
    for (; first + 2 <= tile.query_count; first += 2) gap_block<Sums, 2>(tile, first, column);
    if (first < tile.query_count) gap_block<Sums, 1>(tile, first, column);
  }
}

#if HWY_ARCH_X86 && HWY_TARGET < HWY_AVX2

/// VNNI multiplies and adds in one instruction. It is written in assembly, as no target of Highway 1.0 enables it.
template <bool Narrow>
struct FusedSums {
  using Tag = WideTag;
  static HWY_INLINE hn::Vec<Tag> add_products(hn::Vec<Tag> total, hn::Vec<HalfTag> a, hn::Vec<HalfTag> b) {
    if constexpr (Narrow) {
      asm("vpdpbusd %2, %1, %0" : "+v"(total.raw) : "v"(a.raw), "v"(b.raw));
    } else {
      asm("vpdpwssd %2, %1, %0" : "+v"(total.raw) : "v"(a.raw), "v"(b.raw));
    }
    return total;
  }
  static HWY_INLINE hn::Vec<Tag> gaps(hn::Vec<Tag> offsets, hn::Vec<Tag> total) {
    if constexpr (!Narrow) return Sub(offsets, total);
    return And(Sub(offsets, Mul(total, Set(Tag(), narrow_gap_factor))), Set(Tag(), narrow_gap_mask));
  }
};

#endif

void gap_tile(const GapTile& tile) {
#if HWY_ARCH_X86 && HWY_TARGET < HWY_AVX2
  if (__builtin_cpu_supports("avx512vnni")) {
    return tile.narrow ? gap_blocks<FusedSums<true> >(tile) : gap_blocks<FusedSums<false> >(tile);
  }
#endif
  tile.narrow ? gap_blocks<NarrowSums>(tile) : gap_blocks<WideSums>(tile);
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
