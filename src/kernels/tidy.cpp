#include "kernels/tidy.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/tidy.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

// The loops have no branch, so the compiler vectorises them for each instruction set.
bool all_tidy(const Counts& counts) {
  int64_t zeros = 0;
  for (const double value : counts.values) zeros += value == 0 ? 1 : 0;
  int32_t faults = 0;
  for (size_t row = 0; row < counts.size(); ++row) {
    const std::span<const int32_t> bins = counts[row].indices;
    if (bins.empty()) continue;
    if (bins.front() < 0 || static_cast<size_t>(bins.back()) >= counts.bins) return false;
    for (size_t entry = 1; entry < bins.size(); ++entry) faults |= bins[entry] <= bins[entry - 1] ? 1 : 0;
  }
  return zeros == 0 && faults == 0;
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(all_tidy);

bool is_tidy(const Counts& counts) { return HWY_DYNAMIC_DISPATCH(all_tidy)(counts); }

}  // namespace aitch::kernels
#endif
