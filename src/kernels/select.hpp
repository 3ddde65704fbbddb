#pragma once

#include <cstdint>
#include <span>

#include "core/buffer.hpp"

namespace aitch::kernels {

/// Writes the ascending places of the values that are at most `limit`, and returns how many there are.
size_t collect_at_most(std::span<const int32_t> values, int32_t limit, int32_t* places);

/// The same with a limit for each value.
size_t collect_at_most_each(std::span<const int32_t> values, const int32_t* limits, int32_t* places);

struct Hit {
  uint32_t line, column;
};

/// Finds the values that are at most their line's limit, in no order. The tile has a line for each limit, `stride`
/// apart as Panel::gaps leaves them, whose first `columns` count. The hits lie in `room`.
std::span<const Hit> collect_in_tile(const int32_t* tile, size_t stride, size_t columns,
                                     std::span<const int32_t> limits, Buffer<Hit>& room);

/// The first place of the smallest value. There is at least one value.
size_t place_of_minimum(std::span<const int32_t> values);

/// A value with at least `count` of the non-negative `values` at or below it, and few more. `count` is 1 to their
/// number.
int32_t rough_quantile(std::span<const int32_t> values, size_t count);

/// Moves the `count` smallest of distinct, non-negative keys to the front, in their present order, and returns the
/// largest of them. `count` is 1 to the number of keys.
int64_t keep_smallest(std::span<int64_t> keys, size_t count);

}  // namespace aitch::kernels
