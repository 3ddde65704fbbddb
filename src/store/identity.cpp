#include "store/identity.hpp"

#include <sstream>

namespace aitch {

Identity::Identity(const std::string& text) {
  std::istringstream lines(text);
  for (std::string name, value; std::getline(lines, name, '\t') && std::getline(lines, value);) entries_[name] = value;
}

std::string Identity::text() const {
  std::string text;
  for (const auto& [name, value] : entries_) text += fmt::format("{}\t{}\n", name, value);
  return text;
}

std::string Identity::difference_from(const Identity& earlier) const {
  std::map<std::string, std::pair<std::string, std::string>> both;
  for (const auto& [name, value] : earlier.entries_) both[name].first = value;
  for (const auto& [name, value] : entries_) both[name].second = value;
  const auto shown = [](const std::string& value) { return value.empty() ? "not set" : value; };
  std::string differences;
  for (const auto& [name, values] : both) {
    if (values.first == values.second || (former_.contains(name) && former_.at(name) == values.first)) continue;
    differences += fmt::format("{}{} was {} and is now {}", differences.empty() ? "" : "; ", name, shown(values.first),
                               shown(values.second));
  }
  return differences;
}

}  // namespace aitch
