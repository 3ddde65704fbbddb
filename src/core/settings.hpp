#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "core/error.hpp"

/// What settings validate themselves with. Everything throws InputError, naming the setting.
namespace aitch {

/// Both ends are included.
template <class T>
void require_between(const char* setting, T value, double least, double most) {
  if (least <= static_cast<double>(value) && static_cast<double>(value) <= most) return;
  throw InputError(fmt::format("`{}`: {} is not a number from {} to {}", setting, value, least, most));
}

template <class T>
void require_between(const char* setting, const std::optional<T>& value, double least, double most) {
  if (value) require_between(setting, *value, least, most);
}

inline void require_one_of(const char* setting, const std::string& value, const std::vector<std::string>& choices) {
  if (std::ranges::find(choices, value) != choices.end()) return;
  throw InputError(fmt::format("`{}`: '{}' is not one of {}", setting, value, fmt::join(choices, ", ")));
}

}  // namespace aitch
