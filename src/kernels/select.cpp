#include "kernels/select.hpp"

#include <bit>
#include <limits>

#include "core/buffer.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/select.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

using MaskTag = hn::CappedTag<int32_t, 16>;

/// `limits_at(first, left)` loads the limits of the values from `first` on, of which `left` remain.
template <class Limits>
HWY_INLINE size_t collect_within(std::span<const int32_t> values, Limits limits_at, int32_t* places) {
  const MaskTag d;
  constexpr size_t n = hn::MaxLanes(d);
  const auto above = [&](size_t first, size_t left) HWY_ATTR {
    uint64_t bits = 0;
    StoreMaskBits(d, Gt(load_padded(d, &values[first], left, 0), limits_at(first, left)),
                  reinterpret_cast<uint8_t*>(&bits));
    return bits;
  };
  // Few values pass, so a word of their bits is gathered before any branch depends on them.
  size_t found = 0;
  for (size_t first = 0; first < values.size(); first += 64) {
    const size_t count = std::min<size_t>(64, values.size() - first);
    uint64_t failed = 0;
    if (count == 64) {
#pragma GCC unroll 8
      for (size_t i = 0; i < 64; i += n) failed |= above(first + i, n) << i;
    } else {
      failed = ~uint64_t{0} << count;
      for (size_t i = 0; i < count; i += n) failed |= above(first + i, count - i) << i;
    }
    for (uint64_t passed = ~failed; passed != 0; passed &= passed - 1) {
      places[found++] = static_cast<int32_t>(first + std::countr_zero(passed));
    }
  }
  return found;
}

size_t collect(std::span<const int32_t> values, int32_t limit, int32_t* places) {
  return collect_within(
      values, [limit](size_t, size_t) HWY_ATTR { return Set(MaskTag(), limit); }, places);
}

size_t collect_each(std::span<const int32_t> values, const int32_t* limits, int32_t* places) {
  return collect_within(
      values, [limits](size_t first, size_t left) HWY_ATTR { return load_padded(MaskTag(), limits + first, left, 0); },
      places);
}

size_t first_minimum(std::span<const int32_t> values) {
  int32_t least = values[0];
  for (const int32_t value : values) least = std::min(least, value);
  const hn::ScalableTag<int32_t> d;
  for (size_t i = 0;; i += Lanes(d)) {
    const auto equal = Eq(load_padded(d, values.data() + i, values.size() - i, least), Set(d, least));
    if (!AllFalse(d, equal)) return i + FindFirstTrue(d, equal);
  }
}

/// Bisects for a bound with exactly `count` of the distinct keys at or below it. Counting has no branches to
/// mispredict, which makes this several times faster than std::nth_element.
HWY_INLINE int64_t bisect(std::span<const int64_t> keys, size_t count) {
  int64_t low = std::numeric_limits<int64_t>::max(), high = 0;
  for (const int64_t key : keys) {
    low = std::min(low, key);
    high = std::max(high, key);
  }
  while (low < high && keys.size() > count) {
    const int64_t middle = low + (high - low) / 2;
    size_t below = 0;
    for (const int64_t key : keys) below += key <= middle ? 1 : 0;
    if (below == count) return middle;
    low = below < count ? middle + 1 : low;
    high = below < count ? high : middle;
  }
  return high;
}

int32_t quantile(std::span<const int32_t> values, size_t count) {
  const hn::CappedTag<int32_t, 8> d;
  constexpr size_t n = hn::MaxLanes(d), most_groups = 256;
  const size_t whole = values.size() / n * n;
  const size_t groups = std::min(whole, count == 1 ? n : round_up(2 * count + 8, n));
  if (groups < count || groups > most_groups) {
    std::vector<int32_t> copy(values.begin(), values.end());
    std::nth_element(copy.begin(), copy.begin() + count - 1, copy.end());
    return copy[count - 1];
  }

  // The minima of a few interleaved groups hold nearly all of the smallest values, and are quicker to bisect.
  HWY_ALIGN int32_t minima[most_groups];
  auto least = Set(d, INT32_MAX), most = Zero(d);
  for (size_t group = 0; group < groups; group += n) {
    auto minimum = LoadU(d, &values[group]);
    for (size_t i = group + groups; i < whole; i += groups) minimum = Min(minimum, LoadU(d, &values[i]));
    Store(minimum, d, minima + group);
    least = Min(least, minimum);
    most = Max(most, minimum);
  }
  int32_t low = GetLane(MinOfLanes(d, least)), high = GetLane(MaxOfLanes(d, most));
  if (count == 1) return low;
  for (int step = 0; step < 6; ++step) {
    const int32_t middle = low + (high - low) / 2;
    size_t above = 0;
    for (size_t group = 0; group < groups; group += n)
      above += CountTrue(d, Gt(Load(d, minima + group), Set(d, middle)));
    const int32_t enough = groups - above >= count ? 1 : 0;
    high -= enough * (high - middle);
    low += (1 - enough) * (middle - low);
  }
  return high;
}

int64_t smallest(std::span<int64_t> keys, size_t count) {
  const int64_t bound = bisect(keys, count);
  size_t kept = 0;
  for (const int64_t key : keys) {
    keys[kept] = key;
    kept += key <= bound ? 1 : 0;
  }
  int64_t largest = 0;
  for (const int64_t key : keys.first(count)) largest = std::max(largest, key);
  return largest;
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(collect);
HWY_EXPORT(collect_each);
HWY_EXPORT(first_minimum);
HWY_EXPORT(quantile);
HWY_EXPORT(smallest);

size_t collect_at_most(std::span<const int32_t> values, int32_t limit, int32_t* places) {
  return HWY_DYNAMIC_DISPATCH(collect)(values, limit, places);
}

size_t collect_at_most_each(std::span<const int32_t> values, const int32_t* limits, int32_t* places) {
  return HWY_DYNAMIC_DISPATCH(collect_each)(values, limits, places);
}

size_t place_of_minimum(std::span<const int32_t> values) { return HWY_DYNAMIC_DISPATCH(first_minimum)(values); }

int32_t rough_quantile(std::span<const int32_t> values, size_t count) {
  return HWY_DYNAMIC_DISPATCH(quantile)(values, count);
}

int64_t keep_smallest(std::span<int64_t> keys, size_t count) { return HWY_DYNAMIC_DISPATCH(smallest)(keys, count); }

}  // namespace aitch::kernels
#endif
