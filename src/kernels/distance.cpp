#include "kernels/distance.hpp"

#include <cmath>
#include <numbers>

#include "kernels/codes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/distance.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

/// Floats are summed over short runs only, so that the error does not grow with the bins.
template <class Step>
HWY_INLINE double sum_runs(std::span<const float> a, std::span<const float> b, Step step) {
  constexpr size_t run = 1024;
  double total = 0;
  for (size_t i = 0; i < a.size(); i += run) total += sum_pairs(&a[i], &b[i], std::min(run, a.size() - i), step);
  return total;
}

/// With t = |x - z| / (x + z), a bin adds (x + z) / 4 times (1 + t) log(1 + t) + (1 - t) log(1 - t).
double jensen_shannon(std::span<const float> a, std::span<const float> b) {
  const hn::ScalableTag<float> d;
  const auto one = Set(d, 1.0F), tiny = Set(d, 1e-30F);
  const double divergence = sum_runs(a, b, [&](auto x, auto z, auto total) HWY_ATTR {
    const auto both = Add(x, z), t = Div(Abs(Sub(x, z)), Max(both, tiny)), square = Mul(t, t);
    const auto above = Add(one, t), below = Max(Sub(one, t), tiny);
    const auto direct = MulAdd(above, hn::Log(d, above), Mul(below, hn::Log(d, below)));
    auto series = Set(d, 1.0F / 91);  // for small t, where the two logarithms nearly cancel
    for (const float divisor : {66.0F, 45.0F, 28.0F, 15.0F, 6.0F, 1.0F})
      series = MulAdd(series, square, Set(d, 1 / divisor));
    return MulAdd(both, IfThenElse(Lt(t, Set(d, 0.4F)), Mul(series, square), direct), total);
  });
  return std::sqrt(divergence / 4);
}

/// The Euclidean distance after each row's mean over all `bins` is taken away; unlisted bins are 0 in both.
double centred_distance(std::span<const float> a, std::span<const float> b, size_t bins) {
  const double sum = sum_runs(a, b, [](auto x, auto z, auto total) HWY_ATTR { return Add(total, Sub(x, z)); });
  const hn::ScalableTag<float> d;
  const double mean = sum / static_cast<double>(bins);
  const auto shift = Set(d, static_cast<float>(mean));
  const double squares = sum_runs(a, b, [shift](auto x, auto z, auto total) HWY_ATTR {
    const auto difference = IfThenZeroElse(Eq(x, z), Sub(Sub(x, z), shift));
    return MulAdd(difference, difference, total);
  });
  size_t unequal = 0;
  for (size_t i = 0; i < a.size(); ++i) unequal += a[i] != b[i] ? 1 : 0;
  return std::sqrt(squares + static_cast<double>(bins - unequal) * mean * mean);
}

// Signed points can be nearly opposite, where only the chord to the antipode is accurate.
constexpr double longest_accurate_square = 2.5;

HWY_INLINE double squared_chord(std::span<const float> a, std::span<const float> b) {
  return sum_runs(a, b, [](auto x, auto z, auto total) HWY_ATTR { return MulAdd(Sub(x, z), Sub(x, z), total); });
}

template <class D>
HWY_INLINE hn::Vec<D> angles_of(D d, hn::Vec<D> squared_chords) {
  const auto half = hn::Asin(d, Mul(Sqrt(squared_chords), Set(d, 0.5)));
  return Add(half, half);
}

double dense_distance(Distance kind, std::span<const float> a, std::span<const float> b, size_t bins) {
  const hn::ScalableTag<float> d;
  if (follows_chord(kind)) {
    const double squares = squared_chord(a, b);
    if (kind == Distance::hellinger) return squares;
    if (kind == Distance::euclidean) return std::sqrt(squares);
    const hn::CappedTag<double, 1> one;
    if (squares <= longest_accurate_square) return GetLane(angles_of(one, Set(one, squares)));
    const double opposite =
        sum_runs(a, b, [](auto x, auto z, auto total) HWY_ATTR { return MulAdd(Add(x, z), Add(x, z), total); });
    return std::numbers::pi - 2 * std::asin(std::sqrt(opposite) / 2);
  }
  if (kind == Distance::total_variation) {
    return sum_runs(a, b, [](auto x, auto z, auto total) HWY_ATTR { return Add(total, Abs(Sub(x, z))); }) / 2;
  }
  if (kind == Distance::chi2) {
    const auto tiny = Set(d, 1e-30F);
    return sum_runs(a, b,
                    [tiny](auto x, auto z, auto total)
                        HWY_ATTR { return Add(total, Div(Mul(Sub(x, z), Sub(x, z)), Max(Add(x, z), tiny))); }) /
           2;
  }
  return kind == Distance::jensen_shannon ? jensen_shannon(a, b) : centred_distance(a, b, bins);
}

void dense_angles(std::span<const float> a, const float* points, std::span<const uint32_t> chosen, float* out) {
  const hn::ScalableTag<double> d;
  constexpr size_t together = 64;
  HWY_ALIGN double squares[together] = {}, angles[together];
  for (size_t first = 0; first < chosen.size(); first += together) {
    const size_t count = std::min(together, chosen.size() - first);
    const auto point = [&](size_t i) { return std::span(points + chosen[first + i] * a.size(), a.size()); };
    for (size_t i = 0; i < count; ++i) squares[i] = squared_chord(a, point(i));
    for (size_t i = 0; i < count; i += Lanes(d)) Store(angles_of(d, Load(d, squares + i)), d, angles + i);
    for (size_t i = 0; i < count; ++i) {
      out[first + i] = static_cast<float>(
          squares[i] <= longest_accurate_square ? angles[i] : dense_distance(Distance::angle, a, point(i), a.size()));
    }
  }
}

void rough_distances(Distance kind, std::span<const int32_t> gaps, std::span<float> out) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> d32;
  const auto to_squares = Set(d, static_cast<float>(2 / (code_scale * code_scale)));
  for (size_t i = 0; i < gaps.size(); i += Lanes(d)) {
    // A gap of 1 may be rounding alone, and equal codes must come out as 0.
    const auto gap = Max(Sub(load_padded(d32, &gaps[i], gaps.size() - i, 0), Set(d32, 1)), Zero(d32));
    auto result = Mul(ConvertTo(d, gap), to_squares);
    if (kind != Distance::hellinger) result = Sqrt(result);
    if (kind == Distance::angle) {
      const auto half = hn::Asin(d, Min(Mul(result, Set(d, 0.5F)), Set(d, 1.0F)));
      result = Add(half, half);
    }
    store_part(result, d, &out[i], gaps.size() - i);
  }
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch {
namespace kernels {

HWY_EXPORT(dense_distance);
HWY_EXPORT(dense_angles);
HWY_EXPORT(rough_distances);

static void measure_angles(auto... arguments) { HWY_DYNAMIC_DISPATCH(dense_angles)(arguments...); }

static float aligned_distance(Distance kind, std::span<const float> a, std::span<const float> b, size_t bins) {
  return static_cast<float>(HWY_DYNAMIC_DISPATCH(dense_distance)(kind, a, b, bins));
}

static void convert_gaps(Distance kind, std::span<const int32_t> gaps, std::span<float> out) {
  HWY_DYNAMIC_DISPATCH(rough_distances)(kind, gaps, out);
}

}  // namespace kernels

float distance(Distance kind, PointView a, PointView b, size_t bins) {
  if (!a.sparse) return kernels::aligned_distance(kind, a.values, b.values, bins);

  // Line the two rows up on the bins that either uses.
  thread_local std::vector<float> scratch;
  const size_t most = a.size() + b.size();
  if (scratch.size() < 2 * most) scratch.resize(2 * most);
  float *x = scratch.data(), *z = x + most;
  size_t i = 0, j = 0, count = 0;
  for (; i < a.size() && j < b.size(); ++count) {
    const int in_a = a.indices[i] <= b.indices[j] ? 1 : 0, in_b = b.indices[j] <= a.indices[i] ? 1 : 0;
    x[count] = a.values[i] * static_cast<float>(in_a);
    z[count] = b.values[j] * static_cast<float>(in_b);
    i += in_a;
    j += in_b;
  }
  for (; i < a.size(); ++i, ++count) x[count] = a.values[i], z[count] = 0;
  for (; j < b.size(); ++j, ++count) x[count] = 0, z[count] = b.values[j];
  return kernels::aligned_distance(kind, {x, count}, {z, count}, bins);
}

void distances(Distance kind, PointView a, const Points& points, std::span<const uint32_t> chosen,
               std::span<float> out) {
  if (kind == Distance::angle && !a.sparse)
    return kernels::measure_angles(a.values, points.values.data(), chosen, out.data());
  for (size_t i = 0; i < chosen.size(); ++i) out[i] = distance(kind, a, points[chosen[i]], points.bins);
}

void distances_from_gaps(Distance kind, std::span<const int32_t> gaps, std::span<float> out) {
  kernels::convert_gaps(kind, gaps, out);
}

}  // namespace aitch
#endif
