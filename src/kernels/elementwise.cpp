#include "kernels/elementwise.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/elementwise.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
void exp_of(std::span<T> values) {
  const hn::ScalableTag<T> d;
  // Highway checks no domain.
  const auto lowest = Set(d, sizeof(T) == 4 ? -87 : -706), highest = Set(d, sizeof(T) == 4 ? 88 : 706);
  for (size_t i = 0; i < values.size(); i += Lanes(d)) {
    const auto x = load_padded(d, values.data() + i, values.size() - i, T{0});
    const auto result = IfThenZeroElse(Lt(x, lowest), hn::Exp(d, Min(Max(x, lowest), highest)));
    store_part(IfThenElse(Gt(x, highest), Set(d, infinity), result), d, values.data() + i, values.size() - i);
  }
}

template <class T>
void log_of(std::span<T> values) {
  const hn::ScalableTag<T> d;
  for (size_t i = 0; i < values.size(); i += Lanes(d)) {
    const auto x = load_padded(d, values.data() + i, values.size() - i, T{1});
    store_part(IfThenElse(Eq(x, Zero(d)), Set(d, -infinity), hn::Log(d, x)), d, values.data() + i, values.size() - i);
  }
}

template <class T>
T dot_of(std::span<const T> a, std::span<const T> b) {
  return sum_pairs(a.data(), b.data(), a.size(),
                   [](auto x, auto y, auto total) HWY_ATTR { return MulAdd(x, y, total); });
}

template <class T>
void add_scaled_of(std::span<T> target, T factor, std::span<const T> values) {
  const hn::ScalableTag<T> d;
  for (size_t i = 0; i < values.size(); i += Lanes(d)) {
    const size_t left = values.size() - i;
    const auto x = load_padded(d, values.data() + i, left, T{0});
    store_part(MulAdd(Set(d, factor), x, load_padded(d, target.data() + i, left, T{0})), d, target.data() + i, left);
  }
}

void exp_f64(std::span<double> values) { exp_of(values); }
void exp_f32(std::span<float> values) { exp_of(values); }
void log_f64(std::span<double> values) { log_of(values); }
void log_f32(std::span<float> values) { log_of(values); }
double dot_f64(std::span<const double> a, std::span<const double> b) { return dot_of(a, b); }
float dot_f32(std::span<const float> a, std::span<const float> b) { return dot_of(a, b); }
void add_f64(std::span<double> to, double factor, std::span<const double> x) { add_scaled_of(to, factor, x); }
void add_f32(std::span<float> to, float factor, std::span<const float> x) { add_scaled_of(to, factor, x); }
double sum_f64(std::span<const double> values) {
  return sum_pairs(values.data(), values.data(), values.size(),
                   [](auto x, auto, auto total) HWY_ATTR { return Add(x, total); });
}

double maximum_f64(std::span<const double> values) {
  const hn::ScalableTag<double> d;
  auto most = Set(d, -infinity);
  for (size_t i = 0; i < values.size(); i += Lanes(d)) {
    most = Max(most, load_padded(d, values.data() + i, values.size() - i, -infinity));
  }
  return GetLane(MaxOfLanes(d, most));
}

// Every step of these two is correctly rounded, so the compiler may vectorise them as it likes.
void divide_f64(std::span<const double> values, double divisor, std::span<double> out) {
  for (size_t i = 0; i < values.size(); ++i) out[i] = values[i] / divisor;
}

void root_of_share_f64(std::span<const double> values, double total, std::span<float> out) {
#if HWY_NATIVE_FMA
  // Markstein's correction rounds a product with the reciprocal just as the quotient is rounded, and is much quicker.
  if (total > 1e-100 && total < 1e100) {
    const double reciprocal = 1 / total;
    for (size_t i = 0; i < values.size(); ++i) {
      const double rough = values[i] * reciprocal;
      out[i] = std::sqrt(static_cast<float>(std::fma(std::fma(-rough, total, values[i]), reciprocal, rough)));
    }
    return;
  }
#endif
  for (size_t i = 0; i < values.size(); ++i) out[i] = std::sqrt(static_cast<float>(values[i] / total));
}

void add_fixed(std::span<int64_t> sums, float scale, std::span<const float> values) {
  for (size_t i = 0; i < values.size(); ++i) sums[i] += static_cast<int32_t>(scale * values[i]);
}

void add_non_zeros(std::span<int64_t> counts, std::span<const float> values) {
  for (size_t i = 0; i < values.size(); ++i) counts[i] += values[i] != 0 ? 1 : 0;
}

void scale_f32(std::span<float> values, float factor) {
  for (float& value : values) value *= factor;
}

bool narrow_f64(std::span<const double> values, float* HWY_RESTRICT out) {
  int64_t changed = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    out[i] = static_cast<float>(values[i]);
    changed += out[i] != values[i] ? 1 : 0;
  }
  return changed == 0;
}

void widen_f32(std::span<const float> values, double* HWY_RESTRICT out) {
  for (size_t i = 0; i < values.size(); ++i) out[i] = values[i];
}

ValueSummary summarize_f64(std::span<const double> values, std::span<int64_t> positives) {
  const hn::ScalableTag<double> d;
  auto least = Set(d, infinity), most = Zero(d);
  auto valid = Eq(Zero(d), Zero(d)), whole = valid;
  for (size_t i = 0; i < values.size(); i += Lanes(d)) {
    const auto x = load_padded(d, values.data() + i, values.size() - i, 0.0);
    valid = And(valid, And(Ge(x, Zero(d)), Lt(x, Set(d, infinity))));
    whole = And(whole, Eq(x, Floor(x)));
    most = Max(most, x);
    least = Min(least, IfThenElse(Gt(x, Zero(d)), x, Set(d, infinity)));
  }
  for (size_t i = 0; i < positives.size(); ++i) positives[i] += values[i] > 0 ? 1 : 0;
  return {GetLane(MinOfLanes(d, least)), GetLane(MaxOfLanes(d, most)), AllTrue(d, valid), AllTrue(d, whole)};
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(narrow_f64);
HWY_EXPORT(widen_f32);
HWY_EXPORT(exp_f64);
HWY_EXPORT(exp_f32);
HWY_EXPORT(log_f64);
HWY_EXPORT(log_f32);
HWY_EXPORT(sum_f64);
HWY_EXPORT(maximum_f64);
HWY_EXPORT(dot_f64);
HWY_EXPORT(dot_f32);
HWY_EXPORT(add_f64);
HWY_EXPORT(add_f32);
HWY_EXPORT(add_fixed);
HWY_EXPORT(add_non_zeros);
HWY_EXPORT(scale_f32);
HWY_EXPORT(divide_f64);
HWY_EXPORT(root_of_share_f64);
HWY_EXPORT(summarize_f64);

void exp_in_place(std::span<double> values) { HWY_DYNAMIC_DISPATCH(exp_f64)(values); }
void exp_in_place(std::span<float> values) { HWY_DYNAMIC_DISPATCH(exp_f32)(values); }
void log_in_place(std::span<double> values) { HWY_DYNAMIC_DISPATCH(log_f64)(values); }
void log_in_place(std::span<float> values) { HWY_DYNAMIC_DISPATCH(log_f32)(values); }
double sum(std::span<const double> values) { return HWY_DYNAMIC_DISPATCH(sum_f64)(values); }
double maximum(std::span<const double> values) { return HWY_DYNAMIC_DISPATCH(maximum_f64)(values); }
double dot(std::span<const double> a, std::span<const double> b) { return HWY_DYNAMIC_DISPATCH(dot_f64)(a, b); }
float dot(std::span<const float> a, std::span<const float> b) { return HWY_DYNAMIC_DISPATCH(dot_f32)(a, b); }

void add_scaled(std::span<double> target, double factor, std::span<const double> values) {
  HWY_DYNAMIC_DISPATCH(add_f64)(target, factor, values);
}

void add_scaled(std::span<float> target, float factor, std::span<const float> values) {
  HWY_DYNAMIC_DISPATCH(add_f32)(target, factor, values);
}

void add_fixed_point(std::span<int64_t> sums, float scale, std::span<const float> values) {
  HWY_DYNAMIC_DISPATCH(add_fixed)(sums, scale, values);
}

void count_non_zeros(std::span<int64_t> counts, std::span<const float> values) {
  HWY_DYNAMIC_DISPATCH(add_non_zeros)(counts, values);
}

void scale(std::span<float> values, float factor) { HWY_DYNAMIC_DISPATCH(scale_f32)(values, factor); }

void divide(std::span<const double> values, double divisor, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(divide_f64)(values, divisor, out);
}

void root_of_share(std::span<const double> values, double total, std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(root_of_share_f64)(values, total, out);
}

bool convert(std::span<const double> values, std::span<float> out) {
  return HWY_DYNAMIC_DISPATCH(narrow_f64)(values, out.data());
}

void convert(std::span<const float> values, std::span<double> out) {
  HWY_DYNAMIC_DISPATCH(widen_f32)(values, out.data());
}

ValueSummary summarize(std::span<const double> values, std::span<int64_t> positives) {
  return HWY_DYNAMIC_DISPATCH(summarize_f64)(values, positives);
}

}  // namespace aitch::kernels
#endif
