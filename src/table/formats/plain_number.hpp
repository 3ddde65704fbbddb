#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

/// Quick readings of the commonest cells of a table. Each gives the bits that parse_number would, or a negative number
/// for any text that it leaves to that function.
namespace aitch {

/// One to three digits. No branch depends on how many, as that cannot be predicted.
inline int read_small_count(std::string_view text) {
  if (text.size() - 1 >= 3) return -1;
  static constexpr unsigned first_weights[] = {0, 0, 10, 100}, middle_weights[] = {0, 0, 0, 10};
  const unsigned first = text.front() - '0', middle = text[text.size() / 2] - '0', last = text.back() - '0';
  if (first > 9 || middle > 9 || last > 9) return -1;
  return static_cast<int>(first * first_weights[text.size()] + middle * middle_weights[text.size()] + last);
}

/// Moves the digits at the start of `text` to the end of `number`, and returns how many there were.
inline size_t take_digits(std::string_view& text, uint64_t& number) {
  constexpr uint64_t each_byte = 0x0101010101010101;
  const size_t before = text.size();
  while (std::endian::native == std::endian::little && text.size() >= 8) {  // eight at once, in one word
    uint64_t word = 0;
    std::memcpy(&word, text.data(), 8);
    word ^= '0' * each_byte;
    if ((((word + (0x7F - 9) * each_byte) | word) & 0x80 * each_byte) != 0) break;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
    number = number * 100'000'000 + static_cast<uint32_t>(word * 10'000 + (word >> 32));
    text.remove_prefix(8);
  }
  for (; !text.empty() && static_cast<unsigned>(text[0] - '0') <= 9; text.remove_prefix(1)) {
    number = number * 10 + (text[0] - '0');
  }
  return before - text.size();
}

/// Digits, a point, and more digits. If they make an exact double with the point left out, one division by an exact
/// power of ten is correctly rounded (Clinger 1990).
inline double read_short_decimal(std::string_view text) {
  constexpr size_t longest = 18;  // more digits would seldom be exact
  static constexpr std::array<double, longest> powers{1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,
                                                      1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17};
  uint64_t digits = 0;
  if (text.size() > longest || take_digits(text, digits) == 0 || !text.starts_with('.')) return -1;
  text.remove_prefix(1);
  const size_t decimals = take_digits(text, digits);
  if (!text.empty() || digits > uint64_t{1} << 53) return -1;
  return static_cast<double>(static_cast<int64_t>(digits)) / powers[decimals];
}

}  // namespace aitch
