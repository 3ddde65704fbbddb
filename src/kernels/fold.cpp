#include "kernels/fold.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/fold.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

void fold(std::span<const int32_t> values, int32_t* HWY_RESTRICT minima, size_t width) {
  std::copy_n(values.data(), width, minima);
  for (size_t first = width; first < values.size(); first += width) {
    const int32_t* HWY_RESTRICT part = values.data() + first;
    const size_t count = std::min(width, values.size() - first);
    for (size_t i = 0; i < count; ++i) minima[i] = std::min(minima[i], part[i]);
  }
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(fold);

void fold_minima(std::span<const int32_t> values, std::span<int32_t> minima) {
  HWY_DYNAMIC_DISPATCH(fold)(values, minima.data(), minima.size());
}

}  // namespace aitch::kernels
#endif
