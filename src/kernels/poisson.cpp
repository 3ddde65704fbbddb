#include "kernels/poisson.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/poisson.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

/// Replaces each uniform number by its Poisson quantile, walking up from 0. Means from `limit` up are left to others.
void invert_poisson(std::span<const float> means, float limit, float* values) {
  const hn::ScalableTag<float> d;
  for (size_t i = 0; i < means.size(); i += Lanes(d)) {
    const size_t left = means.size() - i;
    auto mean = load_padded(d, &means[i], left, 0.0F);
    mean = IfThenElseZero(Lt(mean, Set(d, limit)), mean);
    auto chance = hn::Exp(d, Neg(mean));
    auto rest = Sub(load_padded(d, values + i, left, 0.0F), chance);
    auto count = Zero(d);
    for (float k = 1;; ++k) {
      // Rounding can leave a rest that the chances never use up.
      const auto spent = And(Gt(Set(d, k), mean), Lt(chance, Set(d, 1e-9F)));
      const auto going = AndNot(spent, Gt(rest, Zero(d)));
      if (AllFalse(d, going)) break;
      count = IfThenElse(going, Set(d, k), count);
      chance = Max(Mul(chance, Mul(mean, Set(d, 1 / k))), Set(d, 1e-30F));  // never denormal, which is slow
      rest = Sub(rest, chance);
    }
    store_part(count, d, values + i, left);
  }
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {
namespace {

constexpr float inverted_below = 48;

/// Hormann's transformed rejection with squeeze (PTRS), for means of 10 or more.
double draw_by_rejection(RandomStream& random, double mean) {
  const double b = 0.931 + 2.53 * std::sqrt(mean), a = -0.059 + 0.02483 * b;
  for (;;) {
    const uint64_t bits = random.bits();
    const double u = (static_cast<uint32_t>(bits) + 0.5) * 0x1p-32 - 0.5;
    const double v = (static_cast<uint32_t>(bits >> 32) + 0.5) * 0x1p-32, edge = 0.5 - std::abs(u);
    const double count = std::floor((2 * a / edge + b) * u + mean + 0.43);
    if (edge >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
    if (count < 0 || (edge < 0.013 && v > edge)) continue;
    const double hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (edge * edge) + b);
    int sign = 0;  // std::lgamma keeps it in a global, for which threads would race
    if (std::log(v * hat) <= count * std::log(mean) - mean - lgamma_r(count + 1, &sign)) return count;
  }
}

}  // namespace

HWY_EXPORT(invert_poisson);

void draw_poisson(RandomStream& random, std::span<const float> means, std::span<double> counts) {
  constexpr size_t batch = 1024;
  float values[batch];
  for (size_t first = 0; first < means.size(); first += batch) {
    const std::span<const float> part = means.subspan(first, std::min(batch, means.size() - first));
    random.fill_uniform({values, part.size()});
    HWY_DYNAMIC_DISPATCH(invert_poisson)(part, inverted_below, values);
    std::copy_n(values, part.size(), &counts[first]);
    for (size_t i = 0; i < part.size(); ++i) {
      if (part[i] >= inverted_below) counts[first + i] = draw_by_rejection(random, part[i]);
    }
  }
}

}  // namespace aitch::kernels
#endif
