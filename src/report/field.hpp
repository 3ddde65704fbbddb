#pragma once

#include <string>
#include <vector>

#include "core/json_fwd.hpp"

namespace aitch::report {

/// A place in a summary that may be empty. Summaries differ by method and by version, so nothing here throws: what is
/// missing, or of another type, reads as 0 or as nothing.
class Field {
 public:
  Field() = default;
  /// Keeps a reference to `value`.
  explicit Field(const Json& value) : value_(&value) {}

  bool present() const;
  Field operator[](const char* name) const;
  std::vector<Field> items() const;

  /// True is 1.
  double number() const;
  std::vector<double> numbers() const;
  std::string text() const;

 private:
  const Json* value_ = nullptr;
};

}  // namespace aitch::report
