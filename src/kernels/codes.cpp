#include "kernels/codes.hpp"

#include <bit>

#include "core/prefetch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/codes.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

/// Returns the squared length of the code, and counts the point's non-zeros.
int32_t round_row(std::span<const float> point, int16_t* HWY_RESTRICT code, size_t& entries) {
  constexpr float rounder = 0x1.8p23F;  // adding it leaves no bits for a fraction
  int32_t squares = 0, filled = 0;
  for (size_t i = 0; i < point.size(); ++i) {
    const auto rounded =
        static_cast<int16_t>(std::bit_cast<int32_t>(point[i] * static_cast<float>(code_scale) + rounder));
    code[i] = rounded;
    squares += rounded * rounded;
    filled += point[i] != 0 ? 1 : 0;
  }
  entries = filled;
  return squares;
}

/// Returns the squared length of the result.
int32_t narrow_row(std::span<const int16_t> code, int16_t raise, uint8_t* HWY_RESTRICT bytes) {
  constexpr auto top = static_cast<int16_t>(narrow_scale);
  constexpr auto factor = static_cast<int32_t>(narrow_scale / code_scale * (1 << 16));
  int32_t squares = 0;
  for (size_t bin = 0; bin < code.size(); ++bin) {
    const auto raised = static_cast<int16_t>(((code[bin] * factor + (1 << 15)) >> 16) + raise);
    const auto value = static_cast<int16_t>(top - std::abs(top - std::abs(raised)));
    bytes[bin] = static_cast<uint8_t>(value);
    squares += value * value;
  }
  return squares;
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch {
namespace kernels {

HWY_EXPORT(round_row);
HWY_EXPORT(narrow_row);

static int32_t narrow_code(std::span<const int16_t> code, int16_t raise, uint8_t* bytes) {
  return HWY_DYNAMIC_DISPATCH(narrow_row)(code, raise, bytes);
}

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

Codes narrowed(const Codes& codes, bool is_signed) {
  Codes result(codes.rows.bins / 2, false);
  result.narrow = true;
  result.rows.values.resize(codes.size() * result.rows.bins);
  for (size_t row = 0; row < codes.size(); ++row) {
    const std::span<int16_t> pairs = result.rows.values_of(row);
    pairs.back() = 0;  // it may be padding
    const int32_t squares =
        kernels::narrow_code(codes.rows[row].values, is_signed ? 64 : 0, reinterpret_cast<uint8_t*>(pairs.data()));
    result.offsets.push_back(static_cast<int32_t>(int64_t{squares} * (narrow_gap_factor / 2) & narrow_gap_mask));
  }
  return result;
}

int32_t gap_between(const Codes& a, size_t row_a, const Codes& b, size_t row_b) {
  const RowView<int16_t> x = a.rows[row_a], z = b.rows[row_b];
  int64_t dot = 0;
  for (size_t bin = 0; bin < x.size() && !x.sparse; ++bin) {
    const int32_t u = x.values[bin], v = z.values[bin];
    dot += a.narrow ? narrow_gap_factor * ((u & 255) * (v & 255) + (u >> 8) * (v >> 8)) : u * v;
  }
  for (size_t i = 0, j = 0; i < x.indices.size(); ++i) {
    while (j < z.size() && z.indices[j] < x.indices[i]) ++j;
    if (j < z.size() && z.indices[j] == x.indices[i]) dot += int64_t{x.values[i]} * z.values[j];
  }
  return static_cast<int32_t>((a.offsets[row_a] + b.offsets[row_b] - dot) & (a.narrow ? narrow_gap_mask : -1));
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
  for (size_t i = 0; i < which.size(); ++i) {
    if (i + 4 < which.size()) prefetch(points[which[i + 4]].values);
    codes.append(points[which[i]]);
  }
  return codes;
}

}  // namespace aitch
#endif
