#include "table/formats/value_type.hpp"

#include <cfloat>
#include <cmath>

#include "kernels/elementwise.hpp"

namespace aitch {

void ValueRange::add(std::span<const double> values) {
  constexpr double every_integer_in_float = 1 << 24;
  if (narrowest() == ValueType::float64) return;
  const kernels::ValueSummary summary = kernels::summarize(values, {});
  if (summary.valid && summary.whole && summary.largest <= every_integer_in_float) {
    fits_uint8 = fits_uint8 && summary.largest <= UINT8_MAX;
    return;
  }
  for (const double value : values) {
    if (value >= 0 && value <= UINT8_MAX && static_cast<int32_t>(value) == value) continue;
    fits_uint8 = false;
    fits_int32 = fits_int32 && std::abs(value) <= INT32_MAX && static_cast<int32_t>(value) == value;
    fits_float32 = fits_float32 && std::abs(value) <= FLT_MAX && static_cast<float>(value) == value;
    if (!fits_int32 && !fits_float32) return;
  }
}

}  // namespace aitch
