#pragma once

#include <array>

#include "core/rows.hpp"

namespace aitch {

/// Charikar's hash: for each point, on which side of each of `bits` random planes through the origin it lies, eight
/// bits to a byte. Two points agree in a bit with probability 1 - angle / pi.
Rows<uint8_t> sign_signatures(const Points& points, size_t bits, uint64_t key);

/// One random order of a signature's bits.
class BitOrder {
 public:
  /// Rows that agree in this many random bits are as good as tied, so sorting looks no further.
  static constexpr size_t leading_bits = 88;

  BitOrder(size_t bits, uint64_t key);

  /// The signature's leading bits in this order, at the top of the word.
  __uint128_t prefix(std::span<const uint8_t> signature) const {
    __uint128_t word = 0;
    for (size_t byte = 0; byte < signature.size(); ++byte) word |= tables_[byte][signature[byte]];
    return word;
  }

 private:
  std::vector<std::array<__uint128_t, 256>> tables_;
};

void sort_words(std::span<__uint128_t> words);

}  // namespace aitch
