#include "kernels/few_columns.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/few_columns.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "kernels/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

constexpr size_t line_step = FewColumns::line_step;

/// A line, and the query's value for it.
struct Term {
  uint32_t start;
  uint32_t value;  // in the low 16 bits
};

#if HWY_TARGET == HWY_SCALAR

void add_terms(std::span<const Term> terms, const int16_t* lines, size_t width, int32_t* out) {
  std::fill_n(out, width, 0);
  for (const auto [start, value] : terms) {
    for (size_t column = 0; column < width; ++column)
      out[column] += lines[start + column] * static_cast<int16_t>(value);
  }
}

#else

/// A product of pairs, with the value in one half, widens and multiplies either the even columns or the odd ones.
void add_terms(std::span<const Term> terms, const int16_t* lines, size_t width, int32_t* out) {
  const hn::CappedTag<int32_t, 8> d;
  const hn::Repartition<int16_t, decltype(d)> d16;
  constexpr size_t lanes = hn::MaxLanes(d16), vectors = line_step / lanes;
  for (size_t column = 0; column < width; column += line_step) {
    hn::Vec<decltype(d)> even[vectors], odd[vectors];
#pragma GCC unroll 8
    for (size_t i = 0; i < vectors; ++i) even[i] = odd[i] = Zero(d);
    for (const auto [start, value] : terms) {
      const auto low = Set(d, static_cast<int32_t>(value)), high = hn::ShiftLeft<16>(low);
#pragma GCC unroll 8
      for (size_t i = 0; i < vectors; ++i) {
        const auto part = Load(d16, lines + start + column + i * lanes);
        even[i] = Add(even[i], pair_products(d, part, BitCast(d16, low)));
        odd[i] = Add(odd[i], pair_products(d, part, BitCast(d16, high)));
      }
    }
    const hn::RebindToUnsigned<decltype(d)> du;
#pragma GCC unroll 8
    for (size_t i = 0; i < vectors; ++i)
      StoreInterleaved2(BitCast(du, even[i]), BitCast(du, odd[i]), du,
                        reinterpret_cast<uint32_t*>(out + column + i * lanes));
  }
}

#endif

/// `offsets` has a multiple of line_step.
void add_lines(RowView<int16_t> query, int32_t offset, const uint32_t* line_of_bin, const int16_t* lines,
               std::span<const int32_t> offsets, int32_t* HWY_RESTRICT out) {
  thread_local Buffer<Term> room;
  if (room.size() < query.size()) room.resize(query.size());
  Term* terms = room.data();
  size_t count = 0;
  for (size_t entry = 0; entry < query.size(); ++entry) {
    const uint32_t line = line_of_bin[query.indices[entry]];
    terms[count] = {line * static_cast<uint32_t>(offsets.size()), static_cast<uint16_t>(query.values[entry])};
    count += line != 0 ? 1 : 0;
  }
  add_terms({terms, count}, lines, offsets.size(), out);
  for (size_t column = 0; column < offsets.size(); ++column) out[column] = offset + offsets[column] - out[column];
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
  const size_t width = round_up(members.size(), line_step);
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
