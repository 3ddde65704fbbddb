#include "present/field.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

namespace aitch::report {

bool Field::present() const { return value_ != nullptr && !value_->is_null(); }

Field Field::operator[](const char* name) const {
  if (!present()) return {};
  const auto found = value_->find(name);
  return found == value_->end() ? Field() : Field(*found);
}

Field Field::at(size_t place) const {
  return present() && value_->is_array() && place < value_->size() ? Field((*value_)[place]) : Field();
}

size_t Field::count() const { return static_cast<size_t>(std::clamp(number(), 0.0, 1e18)); }

std::vector<Field> Field::items() const {
  if (!present() || !value_->is_array()) return {};
  return std::vector<Field>(value_->begin(), value_->end());
}

double Field::number() const {
  if (present() && value_->is_boolean()) return value_->get<bool>() ? 1 : 0;
  return present() && value_->is_number() ? value_->get<double>() : 0;
}

std::vector<double> Field::numbers() const {
  std::vector<double> values;
  for (const Field item : items()) values.push_back(item.number());
  return values;
}

std::string Field::text() const { return present() && value_->is_string() ? value_->get<std::string>() : ""; }

}  // namespace aitch::report
