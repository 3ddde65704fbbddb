#include "kernels/density.hpp"

#include <bit>
#include <cmath>
#include <numbers>

#include "kernels/elementwise.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/density.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

using Floats = hn::CappedTag<float, 16>;
using FloatVector = hn::Vec<Floats>;
constexpr float far_below = -1e30F;  // a logarithm that pads a row and adds nothing to its sums

/// One vector's place in a row. Only the row's last may be `partial`.
template <bool partial>
struct Place {
  size_t first, left;

  HWY_INLINE FloatVector load(const float* row, float padding) const {
    return partial ? load_padded(Floats(), row + first, left, padding) : LoadU(Floats(), row + first);
  }
  HWY_INLINE void store(FloatVector lanes, float* row) const {
    partial ? store_part(lanes, Floats(), row + first, left) : StoreU(lanes, Floats(), row + first);
  }
};

template <class Visit>
HWY_INLINE void for_each_vector(size_t count, Visit visit) {
  const size_t lanes = Lanes(Floats());
  size_t first = 0;
  for (; first + lanes <= count; first += lanes) visit(Place<false>{first, lanes});
  if (first < count) visit(Place<true>{first, count - first});
}

HWY_INLINE FloatVector all(float value) { return Set(Floats(), value); }
HWY_INLINE float sum_of(FloatVector lanes) { return GetLane(SumOfLanes(Floats(), lanes)); }
HWY_INLINE float max_of(FloatVector lanes) { return GetLane(MaxOfLanes(Floats(), lanes)); }

// These two serve a narrower domain than Highway's, to within 3e-7, in half the instructions.

/// For x up to 1. Below -60 it gives exp(-60), which keeps later products clear of the slow denormal range.
HWY_INLINE FloatVector bounded_exp(FloatVector x) {
  const hn::RebindToSigned<Floats> integers;
  x = Max(x, all(-60));
  const auto rounder = all(0x1.8p23F), shifted = MulAdd(x, all(std::numbers::log2e_v<float>), rounder);
  const auto twos = Sub(shifted, rounder);
  const auto r = MulAdd(twos, all(2.12194440e-4F), MulAdd(twos, all(-0.693359375F), x));
  auto series = all(1.0F / 720);
  for (const float coefficient : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = MulAdd(series, r, all(coefficient));
  }
  return BitCast(Floats(), Add(BitCast(integers, series), hn::ShiftLeft<23>(BitCast(integers, shifted))));
}

/// For positive x that is not denormal.
HWY_INLINE FloatVector normal_log(FloatVector x) {
  const hn::RebindToSigned<Floats> integers;
  const auto twos = hn::ShiftRight<23>(Sub(BitCast(integers, x), BitCast(integers, all(0.70710678F))));
  const auto m = BitCast(Floats(), Sub(BitCast(integers, x), hn::ShiftLeft<23>(twos)));
  const auto s = Div(Sub(m, all(1)), Add(m, all(1))), square = Mul(s, s);  // log m = 2 atanh s
  auto series = all(2.0F / 7);
  for (const float coefficient : {2.0F / 5, 2.0F / 3, 2.0F}) series = MulAdd(series, square, all(coefficient));
  return MulAdd(ConvertTo(Floats(), twos), all(std::numbers::ln2_v<float>), Mul(series, s));
}

/// `out = exp(logs - top)`, which may be in place. Returns the sum.
HWY_INLINE float exp_below(const float* logs, float top, float* out, size_t count) {
  auto total = all(0);
  for_each_vector(count, [&](auto at) HWY_ATTR {
    const auto value = bounded_exp(Sub(at.load(logs, far_below), all(top)));
    total = Add(total, value);
    at.store(value, out);
  });
  return sum_of(total);
}

/// Fills in all of `point` but x and its logarithm.
HWY_INLINE void weigh_closed(const Density& density, const float* x, const float* log_x, WeighedPoint& point) {
  const float *alpha = density.alpha.data(), *inverse = density.inverse_alpha.data();
  const float* log_lambda = density.log_lambda.data();
  float* mass = point.mass.data();
  auto over_alpha = all(0), top = all(far_below);
  for_each_vector(density.bins(), [&](auto at) HWY_ATTR {
    const auto log_mass = MulAdd(at.load(alpha, 1), at.load(log_x, far_below), at.load(log_lambda, 0));
    over_alpha = MulAdd(at.load(x, 0), at.load(inverse, 0), over_alpha);
    top = Max(top, log_mass);
    at.store(log_mass, mass);
  });
  point.total_mass = exp_below(mass, max_of(top), mass, density.bins());
  point.log_s = max_of(top) + std::log(static_cast<double>(point.total_mass));
  point.over_alpha = sum_of(over_alpha);
}

void weigh_point(const Density& density, WeighedPoint& point) {
  float *x = point.x.data(), *log_x = point.log_x.data();
  auto top = all(far_below);
  for_each_vector(density.bins(), [&](auto at) HWY_ATTR { top = Max(top, at.load(log_x, far_below)); });
  const float total = exp_below(log_x, max_of(top), x, density.bins());
  const auto shift = all(max_of(top) + std::log(total)), scale = all(1 / total);
  for_each_vector(density.bins(), [&](auto at) HWY_ATTR {
    at.store(Sub(at.load(log_x, 0), shift), log_x);
    at.store(Mul(at.load(x, 0), scale), x);
  });
  weigh_closed(density, x, log_x, point);
}

HWY_INLINE void add_weighed(const Density& density, const float* x, const float* log_x, const WeighedPoint& point,
                            float sign, VolumeGradient<float>& sums) {
  const float *mass = point.mass.data(), *inverses = density.inverse_alpha.data();
  float *by_log_lambda = sums.by_log_lambda.data(), *by_alpha = sums.by_alpha.data();
  const auto per_mass = all(sign * 0.5F * static_cast<float>(density.bins()) / point.total_mass);
  const auto per_x = all(static_cast<float>(sign / point.over_alpha)), half = all(sign * 0.5F);
  for_each_vector(density.bins(), [&](auto at) HWY_ATTR {
    const auto share = Mul(per_mass, at.load(mass, 0)), inverse = at.load(inverses, 0);
    const auto slope = MulAdd(Sub(share, half), at.load(log_x, 0), at.load(by_alpha, 0));
    at.store(Add(share, at.load(by_log_lambda, 0)), by_log_lambda);
    at.store(MulAdd(Mul(per_x, at.load(x, 0)), Mul(inverse, inverse), slope), by_alpha);
  });
}

void add_point_gradient(const Density& density, const WeighedPoint& point, float sign, VolumeGradient<float>& sums) {
  add_weighed(density, point.x.data(), point.log_x.data(), point, sign, sums);
}

void add_row_gradient(const Density& density, const float* x, const float* log_x, WeighedPoint& scratch,
                      VolumeGradient<float>& sums) {
  weigh_closed(density, x, log_x, scratch);
  add_weighed(density, x, log_x, scratch, 1, sums);
}

double power_ratio(const Density& density, const WeighedPoint& from, const WeighedPoint& to) {
  auto total = all(0);
  for_each_vector(density.bins(), [&](auto at) HWY_ATTR {
    const auto power = MulAdd(all(-0.5F), at.load(density.alpha.data(), 0), all(2));
    total = MulAdd(power, Sub(at.load(to.log_x.data(), 0), at.load(from.log_x.data(), 0)), total);
  });
  return sum_of(total);
}

// In three short passes, which overlap better in the processor than one long chain of dependent operations.
size_t gamma_trials(std::span<const float> shapes, std::span<float> normals, std::span<float> uniforms,
                    std::span<float> out, std::span<int32_t> rejected) {
  const auto one = all(1), third = all(1.0F / 3);
  for_each_vector(shapes.size(), [&](auto at) HWY_ATTR {
    const auto centre = Sub(at.load(shapes.data(), 1), third), z = at.load(normals.data(), 0);
    const auto root = Max(Add(one, Div(Mul(z, third), Sqrt(centre))), all(1e-10F));
    const auto cube = Mul(root, Mul(root, root));
    at.store(Mul(centre, cube), out.data());
    at.store(MulAdd(centre, Add(Sub(one, cube), normal_log(cube)), Mul(all(0.5F), Mul(z, z))), normals.data());
  });
  for_each_vector(shapes.size(), [&](auto at) HWY_ATTR {
    at.store(normal_log(at.load(out.data(), 1)), out.data());
    at.store(Sub(bounded_exp(at.load(normals.data(), 0)), at.load(uniforms.data(), 0)), uniforms.data());
  });
  size_t count = 0;
  for (size_t first = 0; first < shapes.size(); first += 64) {
    uint64_t lanes = 0;
    for_each_vector(std::min<size_t>(64, shapes.size() - first), [&](auto at) HWY_ATTR {
      uint8_t bits[8] = {};
      StoreMaskBits(Floats(), Le(at.load(uniforms.data() + first, 1), all(0)), bits);
      lanes |= (bits[0] | uint64_t{bits[1]} << 8) << at.first;
    });
    for (; lanes != 0; lanes &= lanes - 1) rejected[count++] = static_cast<int32_t>(first) + std::countr_zero(lanes);
  }
  return count;
}

void add_rounded_terms(std::span<double> totals, double factor, std::span<const float> terms) {
  constexpr double rounder = 0x1.8p30;
  for (size_t i = 0; i < terms.size(); ++i) totals[i] += (factor * terms[i] + rounder) - rounder;
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(weigh_point);
HWY_EXPORT(add_point_gradient);
HWY_EXPORT(power_ratio);
HWY_EXPORT(add_row_gradient);
HWY_EXPORT(add_rounded_terms);
HWY_EXPORT(gamma_trials);

Density::Density(std::span<const double> log_lambda, std::span<const double> log_alpha)
    : alpha(log_alpha.begin(), log_alpha.end()),
      inverse_alpha(alpha.size()),
      log_lambda(log_lambda.begin(), log_lambda.end()) {
  exp_in_place(alpha);
  for (size_t j = 0; j < alpha.size(); ++j) inverse_alpha[j] = 1 / alpha[j];
  largest_alpha = std::ranges::max(alpha);
}

void weigh(const Density& density, WeighedPoint& point) { HWY_DYNAMIC_DISPATCH(weigh_point)(density, point); }

void add_gradient(const Density& density, const WeighedPoint& point, float sign, VolumeGradient<float>& sums) {
  HWY_DYNAMIC_DISPATCH(add_point_gradient)(density, point, sign, sums);
}

double log_power_ratio(const Density& density, const WeighedPoint& from, const WeighedPoint& to) {
  return HWY_DYNAMIC_DISPATCH(power_ratio)(density, from, to);
}

void add_gradient(const Density& density, std::span<const float> x, std::span<const float> log_x, WeighedPoint& scratch,
                  VolumeGradient<float>& sums) {
  HWY_DYNAMIC_DISPATCH(add_row_gradient)(density, x.data(), log_x.data(), scratch, sums);
}

void add_rounded(std::span<double> totals, double factor, std::span<const float> terms) {
  HWY_DYNAMIC_DISPATCH(add_rounded_terms)(totals, factor, terms);
}

size_t try_log_gamma(std::span<const float> shapes, std::span<float> normals, std::span<float> uniforms,
                     std::span<float> out, std::span<int32_t> rejected) {
  return HWY_DYNAMIC_DISPATCH(gamma_trials)(shapes, normals, uniforms, out, rejected);
}

}  // namespace aitch::kernels
#endif
