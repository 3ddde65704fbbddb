#include "kernels/normal_densities.hpp"

#include <cfloat>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/normal_densities.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

DensitySummary relative_densities(const NormalLanes& normals, std::span<const float> point, std::span<float> out) {
  const hn::CappedTag<float, NormalLanes::padding / 2> d;
  const size_t n = Lanes(d), width = normals.heights.size();
  auto highest = Set(d, -FLT_MAX);
  for (size_t k = 0; k < width; k += 2 * n) {
    // By differences: dot products would lose a tight component that lies far from the origin.
    auto left = Zero(d), right = Zero(d);
    for (size_t axis = 0; axis < point.size(); ++axis) {
      const float* means = &normals.means[axis * width + k];
      const auto value = Set(d, point[axis]);
      const auto to_left = Sub(value, LoadU(d, means)), to_right = Sub(value, LoadU(d, means + n));
      left = MulAdd(to_left, to_left, left);
      right = MulAdd(to_right, to_right, right);
    }
    left = NegMulAdd(left, LoadU(d, &normals.slopes[k]), LoadU(d, &normals.heights[k]));
    right = NegMulAdd(right, LoadU(d, &normals.slopes[k + n]), LoadU(d, &normals.heights[k + n]));
    highest = Max(highest, Max(left, right));
    StoreU(left, d, &out[k]);
    StoreU(right, d, &out[k + n]);
  }
  highest = MaxOfLanes(d, highest);
  auto total = Zero(d);
  for (size_t k = 0; k < width; k += n) {
    const auto density = hn::Exp(d, Max(Sub(LoadU(d, &out[k]), highest), Set(d, -80.0F)));  // no slow denormals
    total = Add(total, density);
    StoreU(density, d, &out[k]);
  }
  return {GetLane(highest), GetLane(SumOfLanes(d, total))};
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(relative_densities);

DensitySummary relative_densities(const NormalLanes& normals, std::span<const float> point, std::span<float> out) {
  return HWY_DYNAMIC_DISPATCH(relative_densities)(normals, point, out);
}

}  // namespace aitch::kernels
#endif
