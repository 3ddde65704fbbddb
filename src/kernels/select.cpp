#include "kernels/select.hpp"

#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/select.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

size_t collect(std::span<const int32_t> values, int32_t limit, int32_t* places) {
  const hn::CappedTag<int32_t, collect_slack> d;
  const size_t n = Lanes(d);
  const auto bound = Set(d, limit);
  const int32_t* data = values.data();
  size_t found = 0, i = 0;
  for (; i + 4 * n <= values.size(); i += 4 * n) {
    const auto least = Min(Min(LoadU(d, data + i), LoadU(d, data + i + n)),
                           Min(LoadU(d, data + i + 2 * n), LoadU(d, data + i + 3 * n)));
    if (AllTrue(d, Gt(least, bound))) continue;
    for (size_t j = i; j < i + 4 * n; j += n) {
      const auto here = Add(Iota(d, 0), Set(d, static_cast<int32_t>(j)));
      found += CompressStore(here, Not(Gt(LoadU(d, data + j), bound)), d, places + found);
    }
  }
  for (; i + n <= values.size(); i += n) {
    const auto here = Add(Iota(d, 0), Set(d, static_cast<int32_t>(i)));
    found += CompressStore(here, Not(Gt(LoadU(d, data + i), bound)), d, places + found);
  }
  for (; i < values.size(); ++i) {
    places[found] = static_cast<int32_t>(i);
    found += data[i] <= limit ? 1 : 0;
  }
  return found;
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

/// Bisects for a bound with `count` to `count + excess` values at or below it, or failing that the fewest above
/// `count`. Counting has no branches to mispredict, which makes this several times faster than std::nth_element.
template <class T>
HWY_INLINE T bisect(std::span<const T> values, size_t count, size_t excess) {
  T low = std::numeric_limits<T>::max(), high = 0;
  for (const T value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  if (values.size() <= count + excess) return high;
  while (low < high) {
    const T middle = low + (high - low) / 2;
    T below = 0;
    for (const T value : values) below += value <= middle ? 1 : 0;
    if (static_cast<size_t>(below) - count <= excess) return middle;
    const bool too_few = static_cast<size_t>(below) < count;
    low = too_few ? middle + 1 : low;
    high = too_few ? high : middle;
  }
  return high;
}

int32_t quantile(std::span<const int32_t> values, size_t count) { return bisect(values, count, count / 4); }

int64_t smallest(std::span<int64_t> keys, size_t count) {
  const int64_t bound = bisect<int64_t>(keys, count, 0);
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
HWY_EXPORT(first_minimum);
HWY_EXPORT(quantile);
HWY_EXPORT(smallest);

size_t collect_at_most(std::span<const int32_t> values, int32_t limit, int32_t* places) {
  return HWY_DYNAMIC_DISPATCH(collect)(values, limit, places);
}

size_t place_of_minimum(std::span<const int32_t> values) { return HWY_DYNAMIC_DISPATCH(first_minimum)(values); }

int32_t rough_quantile(std::span<const int32_t> values, size_t count) {
  return HWY_DYNAMIC_DISPATCH(quantile)(values, count);
}

int64_t keep_smallest(std::span<int64_t> keys, size_t count) { return HWY_DYNAMIC_DISPATCH(smallest)(keys, count); }

}  // namespace aitch::kernels
#endif
