#include "table/formats/text.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include <fmt/core.h>
#include <boost/locale/utf.hpp>

namespace aitch {

std::string plain_word(std::string_view text) {
  std::string word;
  for (const unsigned char c : text) {
    if (c >= 128 || std::isalnum(c) != 0) word.push_back(static_cast<char>(std::tolower(c)));
  }
  return word;
}

std::vector<std::string> split_at_commas(std::string_view list) {
  std::vector<std::string> items;
  for (size_t comma = 0; comma != std::string_view::npos; list.remove_prefix(comma + 1)) {
    comma = list.find(',');
    items.emplace_back(trimmed(list.substr(0, comma)));
  }
  return items;
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return text.size() < 40 && std::ranges::find(words, plain_word(text)) != words.end();
}

bool is_missing(std::string_view text) {
  static constexpr std::string_view markers[] = {"", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "<NA>"};
  return std::ranges::find(markers, text) != std::end(markers);
}

bool is_error_cell(std::string_view text) {
  if (text.starts_with("Err:")) return parse_index(text.substr(4)).has_value();
  if (!text.starts_with('#') || text.size() > 16) return false;
  const bool shouts = std::ranges::none_of(text, [](char c) { return (c >= 'a' && c <= 'z') || c == ' '; });
  return (shouts && (text.back() == '!' || text.back() == '?')) || is_one_of(text, {"na", "nv", "nd", "nb"});
}

bool is_utf8(std::string_view text) {
  namespace utf = boost::locale::utf;
  for (auto next = text.begin(); next != text.end();) {
    if (!utf::is_valid_codepoint(utf::utf_traits<char>::decode(next, text.end()))) return false;
  }
  return true;
}

std::optional<int64_t> parse_index(std::string_view text) {
  if (text.empty() || text.size() > 18) return std::nullopt;
  int64_t value = 0;
  for (const char c : text) {
    if (!is_digit(c)) return std::nullopt;
    value = 10 * value + (c - '0');
  }
  return value;
}

std::optional<double> parse_number(std::string_view text) {
  if (const auto whole = parse_index(text)) return static_cast<double>(*whole);
  if (text.starts_with('+')) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

std::string fault_of_count(std::string_view text) {
  if (text.empty()) return "a value is missing; write 0 if nothing was counted";
  if (is_missing(text)) return shown(text) + " marks a missing value; write 0 if nothing was counted";
  if (parse_number(text)) {
    return shown(text) +
           " is a negative value. Histograms are finite and not negative: give raw counts or shares, not scaled or "
           "centred values. For ordinary points, kernel and classify take `embed` normals";
  }
  return shown(text) + " is not a finite number; write plain digits, with no unit or thousands separator";
}

std::string shown(std::string_view text) {
  size_t length = std::min<size_t>(text.size(), 60);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;  // not inside a character
  std::string cut(text.substr(0, length));
  std::ranges::replace_if(
      cut, [](unsigned char c) { return c < ' '; }, ' ');
  return fmt::format("'{}{}'", cut, length < text.size() ? "..." : "");
}

std::string shown(std::span<const std::string> texts, size_t most) {
  std::string list;
  for (size_t i = 0; i < std::min(most, texts.size()); ++i) list += (i > 0 ? ", " : "") + shown(texts[i]);
  return texts.size() > most ? fmt::format("{} and {} more", list, texts.size() - most) : list;
}

std::string grouped_digits(double number) {
  std::string digits = fmt::format("{:.0f}", number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

}  // namespace aitch
