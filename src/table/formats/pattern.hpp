#pragma once

#include <memory>
#include <string>
#include <string_view>

namespace aitch {

/// A regular expression. This keeps <regex>, which is slow to compile, in one file.
class Pattern {
 public:
  enum class Case { exact, any };

  /// An empty one matches nothing. Throws InputError, naming `setting`, if it is malformed.
  explicit Pattern(const std::string& expression, Case letters = Case::any, std::string_view setting = {});

  bool matches(std::string_view whole) const;
  bool occurs_in(std::string_view text) const;

 private:
  struct Compiled;
  std::shared_ptr<const Compiled> compiled_;
};

/// The expression that matches just this text.
std::string pattern_of(std::string_view text);

}  // namespace aitch
