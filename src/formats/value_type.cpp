#include "formats/value_type.hpp"

#include <cfloat>
#include <cmath>

namespace aitch {

void ValueRange::add(std::span<const double> values) {
  for (const double value : values) {
    if (value >= 0 && value <= UINT8_MAX && static_cast<int32_t>(value) == value) continue;
    fits_uint8 = false;
    fits_int32 = fits_int32 && std::abs(value) <= INT32_MAX && static_cast<int32_t>(value) == value;
    fits_float32 = fits_float32 && std::abs(value) <= FLT_MAX && static_cast<float>(value) == value;
  }
}

}  // namespace aitch
