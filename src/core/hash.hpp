#pragma once

#include <compare>
#include <span>
#include <string_view>

#include "core/rows.hpp"

namespace aitch {

/// Wide enough that equal digests stand for equal contents.
struct Digest {
  uint64_t low = 0;
  uint64_t high = 0;
  auto operator<=>(const Digest&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm
};

Digest digest_bytes(std::span<const std::byte> bytes, uint64_t salt = 0);

inline Digest digest(std::string_view text) { return digest_bytes(std::as_bytes(std::span(text))); }

template <class T>
Digest digest(RowView<T> row, uint64_t salt = 0) {
  return digest_bytes(std::as_bytes(row.values),
                      row.sparse ? digest_bytes(std::as_bytes(row.indices), salt).low : salt);
}

/// SplitMix64's finaliser: a bijection that spreads every bit over the word.
constexpr uint64_t mix(uint64_t word) {
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
  word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
  return word ^ (word >> 31);
}

constexpr uint64_t mix(uint64_t first, uint64_t second) { return mix(mix(first + 0x9e3779b97f4a7c15) ^ second); }

}  // namespace aitch
