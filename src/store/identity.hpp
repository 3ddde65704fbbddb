#pragma once

#include <algorithm>
#include <map>
#include <string>

#include <fmt/core.h>

namespace aitch {

/// The data and the options that decide a result, by name. Ranks and memory are never among them.
class Identity {
 public:
  Identity() = default;
  /// From text().
  explicit Identity(const std::string& text);

  /// `name` is how a message calls it: "the data", "--recall".
  template <class T>
  Identity& set(const std::string& name, const T& value) {
    entries_[name] = fmt::format("{}", value);
    return *this;
  }

  /// Files of earlier releases gave this entry that value, where it now has the one that was set.
  Identity& formerly(const std::string& name, const std::string& value) {
    former_[name] = value;
    return *this;
  }

  Identity& only(std::initializer_list<std::string_view> names) {
    std::erase_if(entries_, [&](const auto& entry) { return std::ranges::count(names, entry.first) == 0; });
    return *this;
  }

  Identity& erase(const std::string& name) {
    entries_.erase(name);
    return *this;
  }

  std::string text() const;
  /// Such as "-k was 10 and is now 20"; empty if there is none.
  std::string difference_from(const Identity& earlier) const;

 private:
  std::map<std::string, std::string> entries_, former_;
};

}  // namespace aitch
