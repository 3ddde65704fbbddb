#include "kernels/codes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/codes.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

/// Returns the squared length of the code, and counts the point's non-zeros.
int32_t round_row(std::span<const float> point, int16_t* code, size_t& entries) {
  const hn::ScalableTag<float> d;
  const hn::RebindToSigned<decltype(d)> d32;
  const hn::Rebind<int16_t, decltype(d)> d16;
  auto squares = Zero(d32);
  size_t zeros = 0;
  for (size_t i = 0; i < point.size(); i += Lanes(d)) {
    const auto values = load_padded(d, point.data() + i, point.size() - i, 0.0F);
    const auto rounded = NearestInt(Mul(values, Set(d, static_cast<float>(code_scale))));
    squares = Add(squares, Mul(rounded, rounded));
    zeros += CountTrue(d, Eq(values, Zero(d)));
    store_part(DemoteTo(d16, rounded), d16, code + i, point.size() - i);
  }
  entries = round_up(point.size(), Lanes(d)) - zeros;
  return GetLane(SumOfLanes(d32, squares));
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch {
namespace kernels {

HWY_EXPORT(round_row);

static int32_t round_to_code(std::span<const float> point, int16_t* code, size_t& entries) {
  return HWY_DYNAMIC_DISPATCH(round_row)(point, code, entries);
}

}  // namespace kernels

void Codes::append(PointView point) {
  int16_t* code = rows.append_like(point).data();
  size_t entries = 0;
  offsets.push_back((kernels::round_to_code(point.values, code, entries) + 1) / 2);
  most_entries = std::max(most_entries, entries);
  if (!rows.sparse && point.size() < rows.bins) rows.values.push_back(0);
}

int32_t gap_between(const Codes& a, size_t row_a, const Codes& b, size_t row_b) {
  const RowView<int16_t> x = a.rows[row_a], z = b.rows[row_b];
  int32_t dot = 0;
  if (!x.sparse) {
    for (size_t bin = 0; bin < x.size(); ++bin) dot += x.values[bin] * z.values[bin];
  }
  for (size_t i = 0, j = 0; i < x.indices.size(); ++i) {
    while (j < z.size() && z.indices[j] < x.indices[i]) ++j;
    if (j < z.size() && z.indices[j] == x.indices[i]) dot += x.values[i] * z.values[j];
  }
  return a.offsets[row_a] + b.offsets[row_b] - dot;
}

Codes quantize(const Points& points, Range range) {
  Codes codes(points.bins, points.sparse);
  codes.rows.reserve(points.sparse ? points.offsets[range.end] - points.offsets[range.first]
                                   : range.size() * codes.rows.bins);
  for (int64_t row = range.first; row < range.end; ++row) codes.append(points[row]);
  return codes;
}

Codes quantize(const Points& points, std::span<const uint32_t> which) {
  Codes codes(points.bins, points.sparse);
  if (!points.sparse) codes.rows.reserve(which.size() * codes.rows.bins);
  for (const uint32_t row : which) codes.append(points[row]);
  return codes;
}

}  // namespace aitch
#endif
