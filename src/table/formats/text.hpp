#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aitch {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || c == '\t'; }

constexpr std::string_view trimmed(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// Without the apostrophe that keeps a spreadsheet from running a cell as a formula.
constexpr std::string_view without_guard(std::string_view cell) {
  return cell.size() > 1 && cell[0] == '\'' && std::string_view("=+-@").find(cell[1]) != std::string_view::npos
             ? cell.substr(1)
             : cell;
}

/// Without its ASCII spaces and punctuation, in lower case: "#Sample ID" and "sample_id" both give "sampleid".
std::string plain_word(std::string_view text);
/// The items of a list such as "a, b".
std::vector<std::string> split_at_commas(std::string_view list);

/// Whether plain_word(text) is among `words`.
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words);

/// Empty, or what R, pandas and spreadsheets write for a missing value.
bool is_missing(std::string_view text);

/// What a spreadsheet puts in a cell whose formula failed, such as #DIV/0!, in any of its languages.
bool is_error_cell(std::string_view text);

bool is_utf8(std::string_view text);

/// A finite number with a decimal point, if that is all of `text`.
std::optional<double> parse_number(std::string_view text);
/// A whole number that is not negative.
std::optional<int64_t> parse_index(std::string_view text);

/// Why `text` is not a histogram's value, and the remedy.
std::string fault_of_count(std::string_view text);

/// Such as 12,345.
std::string grouped_digits(double number);

/// A user's text in quotes, cut to fit a message.
std::string shown(std::string_view text);
/// The first few, likewise.
std::string shown(std::span<const std::string> texts, size_t most = 8);

}  // namespace aitch
