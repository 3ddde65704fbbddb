// Helpers for kernels, compiled once for each instruction set; hence Highway's toggling guard.
#if defined(AITCH_KERNELS_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef AITCH_KERNELS_LANES
#undef AITCH_KERNELS_LANES
#else
#define AITCH_KERNELS_LANES
#endif

#include <algorithm>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Loads a vector, with `padding` past the `left` values that remain, so that a row's tail gets the same arithmetic.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_padded(D d, const T* from, size_t left, T padding) {
  if (HWY_LIKELY(left >= Lanes(d))) return LoadU(d, from);
#if HWY_MEM_OPS_MIGHT_FAULT
  HWY_ALIGN T lanes[hn::MaxLanes(D())];
  for (size_t i = 0; i < Lanes(d); ++i) lanes[i] = i < left ? from[i] : padding;
  return Load(d, lanes);
#else
  const auto present = FirstN(d, left);
  return IfThenElse(present, MaskedLoad(present, d, from), Set(d, padding));
#endif
}

template <class D, class T>
HWY_INLINE void store_part(hn::Vec<D> values, D d, T* to, size_t left) {
  if (HWY_LIKELY(left >= Lanes(d))) return StoreU(values, d, to);
#if HWY_MEM_OPS_MIGHT_FAULT
  HWY_ALIGN T lanes[hn::MaxLanes(D())];
  Store(values, d, lanes);
  std::copy_n(lanes, left, to);
#else
  BlendedStore(values, FirstN(d, left), d, to);
#endif
}

/// Folds `total = step(a, b, total)` over two arrays in a fixed order. A pair of zeros must add nothing.
template <class T, class Step>
HWY_INLINE T sum_pairs(const T* a, const T* b, size_t count, Step step) {
  const hn::ScalableTag<T> d;
  const size_t n = Lanes(d);
  auto total0 = Zero(d), total1 = Zero(d), total2 = Zero(d), total3 = Zero(d);
  size_t i = 0;
  for (; i + 4 * n <= count; i += 4 * n) {
    total0 = step(LoadU(d, a + i), LoadU(d, b + i), total0);
    total1 = step(LoadU(d, a + i + n), LoadU(d, b + i + n), total1);
    total2 = step(LoadU(d, a + i + 2 * n), LoadU(d, b + i + 2 * n), total2);
    total3 = step(LoadU(d, a + i + 3 * n), LoadU(d, b + i + 3 * n), total3);
  }
  for (; i < count; i += n) {
    total0 = step(load_padded(d, a + i, count - i, T{0}), load_padded(d, b + i, count - i, T{0}), total0);
  }
  return GetLane(SumOfLanes(d, Add(Add(total0, total1), Add(total2, total3))));
}

/// The products of adjacent pairs of 16-bit elements, added: one vpmaddwd on x86.
template <class D, class Halves>
HWY_INLINE hn::Vec<D> pair_products(D d, Halves a, Halves b) {
  auto odd = Zero(d);
  const auto even = ReorderWidenMulAccumulate(d, a, b, Zero(d), odd);
  return RearrangeToOddPlusEven(even, odd);
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
