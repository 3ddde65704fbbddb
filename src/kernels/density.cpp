#include "kernels/density.hpp"

#include <bit>
#include <cmath>

#include "kernels/elementwise.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/density.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

using Floats = hn::CappedTag<float, 16>;
using FloatVector = hn::Vec<Floats>;
constexpr float far_below = -1e30F;  // a logarithm that pads a row and adds nothing to its sums

HWY_INLINE FloatVector load(std::span<const float> values, size_t first, float padding) {
  return load_padded(Floats(), values.data() + first, values.size() - first, padding);
}

HWY_INLINE void store(FloatVector lanes, std::span<float> values, size_t first) {
  store_part(lanes, Floats(), values.data() + first, values.size() - first);
}

/// `out = exp(logs - top)`, which may be in place. Returns the sum. Nothing comes near the slow denormal range.
HWY_INLINE float exp_below(std::span<const float> logs, float top, std::span<float> out) {
  const Floats d;
  auto total = Zero(d);
  for (size_t i = 0; i < logs.size(); i += Lanes(d)) {
    const auto value = hn::Exp(d, Max(Sub(load(logs, i, far_below), Set(d, top)), Set(d, -60.0F)));
    total = Add(total, value);
    store(value, out, i);
  }
  return GetLane(SumOfLanes(d, total));
}

void weigh_point(const Density& density, WeighedPoint& point) {
  const Floats d;
  auto top = Set(d, far_below);
  for (size_t i = 0; i < density.bins(); i += Lanes(d)) top = Max(top, load(point.log_x, i, far_below));
  const float top_log = GetLane(MaxOfLanes(d, top)), total = exp_below(point.log_x, top_log, point.x);

  const auto shift = Set(d, top_log + std::log(total)), scale = Set(d, 1 / total);
  auto over_alpha = Zero(d);
  top = Set(d, far_below);
  for (size_t i = 0; i < density.bins(); i += Lanes(d)) {
    const auto log_x = Sub(load(point.log_x, i, far_below), shift), x = Mul(load(point.x, i, 0), scale);
    const auto log_mass = MulAdd(load(density.alpha, i, 1), log_x, load(density.log_lambda, i, 0));
    over_alpha = MulAdd(x, load(density.inverse_alpha, i, 0), over_alpha);
    top = Max(top, log_mass);
    store(log_x, point.log_x, i);
    store(x, point.x, i);
    store(log_mass, point.mass, i);
  }
  const float top_mass = GetLane(MaxOfLanes(d, top));
  point.total_mass = exp_below(point.mass, top_mass, point.mass);
  point.log_s = top_mass + std::log(static_cast<double>(point.total_mass));
  point.over_alpha = GetLane(SumOfLanes(d, over_alpha));
}

void add_point_gradient(const Density& density, const WeighedPoint& point, float sign, VolumeGradient<float>& sums) {
  const Floats d;
  const auto per_mass = Set(d, sign * 0.5F * static_cast<float>(density.bins()) / point.total_mass);
  const auto per_x = Set(d, static_cast<float>(sign / point.over_alpha)), half = Set(d, sign * 0.5F);
  for (size_t i = 0; i < density.bins(); i += Lanes(d)) {
    const auto share = Mul(per_mass, load(point.mass, i, 0)), inverse = load(density.inverse_alpha, i, 0);
    const auto slope = MulAdd(Sub(share, half), load(point.log_x, i, 0), load(sums.by_alpha, i, 0));
    store(Add(share, load(sums.by_log_lambda, i, 0)), sums.by_log_lambda, i);
    store(MulAdd(Mul(per_x, load(point.x, i, 0)), Mul(inverse, inverse), slope), sums.by_alpha, i);
  }
}

double power_ratio(const Density& density, const WeighedPoint& from, const WeighedPoint& to) {
  const Floats d;
  auto total = Zero(d);
  for (size_t i = 0; i < density.bins(); i += Lanes(d)) {
    const auto power = MulAdd(Set(d, -0.5F), load(density.alpha, i, 0), Set(d, 2.0F));
    total = MulAdd(power, Sub(load(to.log_x, i, 0), load(from.log_x, i, 0)), total);
  }
  return GetLane(SumOfLanes(d, total));
}

// All the binary searches go down a level together, so that none waits for its own last load.
void search_bounds(std::span<const int32_t> bounds, std::span<const int32_t> draws, std::span<int32_t> places) {
  const hn::CappedTag<int32_t, 16> d;
  std::fill_n(places.data(), draws.size(), 0);
  for (auto step = static_cast<int32_t>(bounds.size() / 2); step > 0; step /= 2) {
    for (size_t i = 0; i < draws.size(); i += Lanes(d)) {
      const size_t left = draws.size() - i;
      const auto place = load_padded(d, places.data() + i, left, 0);
      const auto below = Lt(GatherIndex(d, bounds.data() + step - 1, place), load_padded(d, draws.data() + i, left, 0));
      store_part(Add(place, IfThenElseZero(below, Set(d, step))), d, places.data() + i, left);
    }
  }
}

size_t gamma_trials(std::span<const float> shapes, std::span<const float> normals, std::span<const float> uniforms,
                    std::span<float> out, std::span<int32_t> rejected) {
  const Floats d;
  const auto one = Set(d, 1.0F), third = Set(d, 1.0F / 3);
  size_t count = 0;
  for (size_t i = 0; i < shapes.size(); i += Lanes(d)) {  // padding is always accepted
    const auto centre = Sub(load(shapes, i, 1), third), z = load(normals, i, 0);
    const auto root = Max(Add(one, Div(Mul(z, third), Sqrt(centre))), Set(d, 1e-10F));
    const auto cube = Mul(root, Mul(root, root)), log_cube = hn::Log(d, cube);
    const auto limit = MulAdd(centre, Add(Sub(one, cube), log_cube), Mul(Set(d, 0.5F), Mul(z, z)));
    store(Add(log_cube, hn::Log(d, centre)), out, i);
    uint8_t bits[8] = {};
    StoreMaskBits(d, Ge(hn::Log(d, load(uniforms, i, 0.5F)), limit), bits);
    for (unsigned lanes = bits[0] | unsigned{bits[1]} << 8; lanes != 0; lanes &= lanes - 1) {
      rejected[count++] = static_cast<int32_t>(i) + std::countr_zero(lanes);
    }
  }
  return count;
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(weigh_point);
HWY_EXPORT(add_point_gradient);
HWY_EXPORT(power_ratio);
HWY_EXPORT(search_bounds);
HWY_EXPORT(gamma_trials);

Density::Density(std::span<const double> log_lambda, std::span<const double> log_alpha)
    : alpha(log_alpha.begin(), log_alpha.end()),
      inverse_alpha(alpha.size()),
      log_lambda(log_lambda.begin(), log_lambda.end()) {
  exp_in_place(alpha);
  for (size_t j = 0; j < alpha.size(); ++j) inverse_alpha[j] = 1 / alpha[j];
}

void weigh(const Density& density, WeighedPoint& point) { HWY_DYNAMIC_DISPATCH(weigh_point)(density, point); }

void add_gradient(const Density& density, const WeighedPoint& point, float sign, VolumeGradient<float>& sums) {
  HWY_DYNAMIC_DISPATCH(add_point_gradient)(density, point, sign, sums);
}

double log_power_ratio(const Density& density, const WeighedPoint& from, const WeighedPoint& to) {
  return HWY_DYNAMIC_DISPATCH(power_ratio)(density, from, to);
}

void count_below(std::span<const int32_t> bounds, std::span<const int32_t> draws, std::span<int32_t> places) {
  HWY_DYNAMIC_DISPATCH(search_bounds)(bounds, draws, places);
}

size_t try_log_gamma(std::span<const float> shapes, std::span<const float> normals, std::span<const float> uniforms,
                     std::span<float> out, std::span<int32_t> rejected) {
  return HWY_DYNAMIC_DISPATCH(gamma_trials)(shapes, normals, uniforms, out, rejected);
}

}  // namespace aitch::kernels
#endif
