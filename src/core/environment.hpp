#pragma once

#include <cstdint>
#include <cstdlib>

namespace aitch {

inline bool in_environment(const char* variable) { return std::getenv(variable) != nullptr; }

/// The whole number with which the variable starts; 0 if it has none, or is not set.
inline int64_t environment_number(const char* variable) {
  const char* text = std::getenv(variable);
  return text == nullptr ? 0 : std::strtoll(text, nullptr, 10);
}

}  // namespace aitch
