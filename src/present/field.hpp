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
  Field at(size_t place) const;
  std::vector<Field> items() const;

  bool is_true() const { return number() != 0; }
  bool is_false() const { return present() && !is_true(); }
  /// True is 1.
  double number() const;
  /// A number that is fit to count with, or to index a list.
  size_t count() const;
  std::vector<double> numbers() const;
  std::string text() const;

 private:
  const Json* value_ = nullptr;
};

}  // namespace aitch::report
