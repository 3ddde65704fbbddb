#include "kernels/select.hpp"

#include <bit>
#include <limits>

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

/// A line has only a hit or two, so a branch for each would be guessed wrong. Here no branch depends on a value.
std::span<const Hit> collect_tile(const int32_t* tile, size_t stride, size_t columns, std::span<const int32_t> limits,
                                  Buffer<Hit>& room) {
  struct Word {
    uint32_t passed;
    uint16_t line, first;
  };
  const MaskTag d;
  constexpr size_t n = hn::MaxLanes(d), word_bits = 32;
  thread_local Buffer<Word> scratch;
  scratch.resize(std::max(scratch.size(), limits.size() * divide_up(columns, word_bits) + 1));
  Word* const words = scratch.data();
  size_t pending = 0;
  for (size_t first = 0; first < columns; first += word_bits) {
    const size_t count = std::min(word_bits, columns - first), present = std::min(word_bits, stride - first);
    const uint32_t counted = ~uint32_t{0} >> (word_bits - count);
    for (size_t line = 0; line < limits.size(); ++line) {
      const int32_t* values = tile + line * stride + first;
      uint32_t failed = 0;
#pragma GCC unroll 4
      for (size_t i = 0; i < word_bits; i += n) {
        if (i >= present) break;
        uint64_t bits = 0;
        StoreMaskBits(d, Gt(LoadU(d, values + i), Set(d, limits[line])), reinterpret_cast<uint8_t*>(&bits));
        failed |= static_cast<uint32_t>(bits) << i;
      }
      words[pending] = {~failed & counted, static_cast<uint16_t>(line), static_cast<uint16_t>(first)};
      pending += (~failed & counted) != 0 ? 1 : 0;
    }
  }
  room.resize(std::max(room.size(), pending * word_bits));
  Hit* next = room.data();
  while (pending > 0) {
    for (Word word : std::span(words, std::exchange(pending, 0))) {
      *next++ = {word.line, static_cast<uint32_t>(word.first + std::countr_zero(word.passed))};
      word.passed &= word.passed - 1;
      words[pending] = word;
      pending += word.passed != 0 ? 1 : 0;
    }
  }
  return {room.data(), next};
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
HWY_EXPORT(collect_tile);
HWY_EXPORT(first_minimum);
HWY_EXPORT(quantile);
HWY_EXPORT(smallest);

size_t collect_at_most(std::span<const int32_t> values, int32_t limit, int32_t* places) {
  return HWY_DYNAMIC_DISPATCH(collect)(values, limit, places);
}

size_t collect_at_most_each(std::span<const int32_t> values, const int32_t* limits, int32_t* places) {
  return HWY_DYNAMIC_DISPATCH(collect_each)(values, limits, places);
}

std::span<const Hit> collect_in_tile(const int32_t* tile, size_t stride, size_t columns,
                                     std::span<const int32_t> limits, Buffer<Hit>& room) {
  return HWY_DYNAMIC_DISPATCH(collect_tile)(tile, stride, columns, limits, room);
}

size_t place_of_minimum(std::span<const int32_t> values) { return HWY_DYNAMIC_DISPATCH(first_minimum)(values); }

int32_t rough_quantile(std::span<const int32_t> values, size_t count) {
  return HWY_DYNAMIC_DISPATCH(quantile)(values, count);
}

int64_t keep_smallest(std::span<int64_t> keys, size_t count) { return HWY_DYNAMIC_DISPATCH(smallest)(keys, count); }

}  // namespace aitch::kernels
#endif
