#include "table/formats/pattern.hpp"

#include <regex>

#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/input_file.hpp"
#include "table/formats/text.hpp"

namespace aitch {

struct Pattern::Compiled {
  std::regex expression;
};

Pattern::Pattern(const std::string& expression, Case letters, std::string_view setting) {
  if (expression.empty()) return;
  try {
    const auto flags = letters == Case::any ? std::regex::ECMAScript | std::regex::icase : std::regex::ECMAScript;
    compiled_ = std::make_shared<Compiled>(Compiled{std::regex(expression, flags)});
  } catch (const std::regex_error&) {
    throw InputError(
        fmt::format("`{}`: {} is not a regular expression; write it like '^MT-|^RP[LS]'", setting, shown(expression)));
  }
}

// The matcher recurses for each character, so texts are bounded.

bool Pattern::matches(std::string_view whole) const {
  return compiled_ && whole.size() <= max_name_bytes &&
         std::regex_match(whole.begin(), whole.end(), compiled_->expression);
}

bool Pattern::occurs_in(std::string_view text) const {
  text = text.substr(0, max_name_bytes);
  return compiled_ && std::regex_search(text.begin(), text.end(), compiled_->expression);
}

std::string pattern_of(std::string_view text) {
  std::string expression = "^";
  for (const char letter : text) {
    if (std::string_view("\\^$.|?*+()[]{}").find(letter) != std::string_view::npos) expression += '\\';
    expression += letter;
  }
  return expression + "$";
}

}  // namespace aitch
