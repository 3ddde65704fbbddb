#pragma once

#include <cstdint>
#include <span>

namespace aitch {

/// The types in which counts are stored, from the narrowest.
enum class ValueType : uint8_t { uint8, int32, float32, float64 };

/// Which types hold every value seen so far exactly.
struct ValueRange {
  bool fits_uint8 = true, fits_int32 = true, fits_float32 = true;

  void add(std::span<const double> values);
  ValueType narrowest() const {
    return fits_uint8     ? ValueType::uint8
           : fits_int32   ? ValueType::int32
           : fits_float32 ? ValueType::float32
                          : ValueType::float64;
  }
};

inline ValueType narrowest_type(std::span<const double> values) {
  ValueRange range;
  range.add(values);
  return range.narrowest();
}

/// Calls `call(T{})` for the C++ type T.
template <class Call>
void with_value_type(ValueType type, Call call) {
  switch (type) {
    case ValueType::uint8:
      return call(uint8_t{});
    case ValueType::int32:
      return call(int32_t{});
    case ValueType::float32:
      return call(float{});
    case ValueType::float64:
      return call(double{});
  }
}

}  // namespace aitch
