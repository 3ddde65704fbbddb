#include "kernels/few_columns.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/few_columns.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

/// `offsets` has a multiple of 32.
void add_lines(RowView<int16_t> query, int32_t offset, const uint32_t* line_of_bin, const int16_t* lines,
               std::span<const int32_t> offsets, int32_t* out) {
  const hwy::HWY_NAMESPACE::CappedTag<int32_t, 16> d;
  const hwy::HWY_NAMESPACE::Rebind<int16_t, decltype(d)> d16;
  const size_t n = Lanes(d);
  for (size_t column = 0; column < offsets.size(); column += 2 * n) {
    auto left = Add(Set(d, offset), LoadU(d, &offsets[column]));
    auto right = Add(Set(d, offset), LoadU(d, &offsets[column + n]));
    for (size_t entry = 0; entry < query.size(); ++entry) {
      const int16_t* line = lines + line_of_bin[query.indices[entry]] * offsets.size() + column;
      const auto value = Set(d, query.values[entry]);
      left = Sub(left, Mul(value, PromoteTo(d, LoadU(d16, line))));
      right = Sub(right, Mul(value, PromoteTo(d, LoadU(d16, line + n))));
    }
    StoreU(left, d, out + column);
    StoreU(right, d, out + column + n);
  }
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch {
namespace kernels {

HWY_EXPORT(add_lines);

static void dispatch_add_lines(auto... arguments) { HWY_DYNAMIC_DISPATCH(add_lines)(arguments...); }

}  // namespace kernels

void FewColumns::assign(const Codes& codes, std::span<const uint32_t> members) {
  for (const int32_t bin : used_bins_) line_of_bin_[bin] = 0;
  used_bins_.clear();
  const size_t width = round_up(members.size(), 32);
  offsets_.assign(width, 0);
  for (const uint32_t member : members) {
    for (const int32_t bin : codes.rows[member].indices) {
      if (line_of_bin_[bin] != 0) continue;
      used_bins_.push_back(bin);
      line_of_bin_[bin] = static_cast<uint32_t>(used_bins_.size());
    }
  }
  lines_.assign((used_bins_.size() + 1) * width, 0);
  for (size_t column = 0; column < members.size(); ++column) {
    const RowView<int16_t> code = codes.rows[members[column]];
    offsets_[column] = codes.offsets[members[column]];
    for (size_t entry = 0; entry < code.size(); ++entry) {
      lines_[line_of_bin_[code.indices[entry]] * width + column] = code.values[entry];
    }
  }
}

void FewColumns::gaps(RowView<int16_t> query, int32_t offset, std::span<int32_t> out) const {
  kernels::dispatch_add_lines(query, offset, line_of_bin_.data(), lines_.data(), std::span(offsets_), out.data());
}

}  // namespace aitch
#endif
