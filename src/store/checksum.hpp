#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "core/hash.hpp"
#include "core/rows.hpp"

namespace aitch {

/// Each 32-bit word of an array times an odd number for its place; `bytes` start at `offset` in the array. That is
/// linear, so the parts add up to the same sum wherever the ranks cut the array.
inline uint64_t partial_checksum(std::span<const std::byte> bytes, uint64_t offset) {
  uint64_t sum = 0;
  const auto add = [&](size_t first, size_t count) {
    const uint64_t place = offset + first;
    uint32_t word = 0;
    std::memcpy(&word, bytes.data() + first, count);
    sum += (mix(place / 4 + 1) | 1) * (word << (8 * (place % 4)));
  };
  size_t first = std::min<size_t>((4 - offset % 4) % 4, bytes.size());
  if (first > 0) add(0, first);
  for (; first + 4 <= bytes.size(); first += 4) add(first, 4);
  if (first < bytes.size()) add(first, bytes.size() - first);
  return sum;
}

/// A stored array has a checksum for each block of its rows, so that reading a few rows tests no more than their
/// blocks.
struct ChecksumBlocks {
  static constexpr const char* attribute = "checksums";
  static constexpr uint64_t mask = (uint64_t{1} << 52) - 1;  // a double holds them exactly

  /// At least 64 KB each, and few enough for an attribute.
  ChecksumBlocks(int64_t rows, size_t row_bytes)
      : rows_each(std::max(divide_up(1 << 16, std::max<size_t>(row_bytes, 1)), divide_up(rows, 4096))),
        count(divide_up(rows, rows_each)) {}

  size_t rows_each, count;
};

}  // namespace aitch
