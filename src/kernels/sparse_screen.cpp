#include "kernels/sparse_screen.hpp"

#include <bit>
#include <stdexcept>

#include "core/prefetch.hpp"
#include "core/stop_check.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/sparse_screen.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<int16_t, 32>;
constexpr size_t strip = SparseScreen::strip, lanes = hn::MaxLanes(Tag());

/// One strip of the sums of a tile's rows.
void sum_strip(const int16_t* lines, const SparseScreen::Term* terms, std::span<const uint32_t> term_ends,
               const int16_t* starts, int16_t* sums, size_t stride) {
  const Tag d;
  constexpr size_t vectors = std::min<size_t>(8, strip / lanes);
  for (size_t first = 0; first < strip; first += vectors * lanes) {
    const SparseScreen::Term* term = terms;
    for (size_t row = 0; row < term_ends.size(); ++row) {
      hn::Vec<Tag> sum[vectors];
      prefetch(std::span(sums + row * stride + strip, strip));
#pragma GCC unroll 8
      for (size_t i = 0; i < vectors; ++i) sum[i] = Add(Set(d, starts[row]), Load(d, lines + first + i * lanes));
      for (const SparseScreen::Term* end = terms + term_ends[row]; term < end; ++term) {
#if HWY_TARGET == HWY_SCALAR
        const auto value = Set(d, static_cast<int16_t>(term->value_twice));
#else
        const auto value = BitCast(d, Set(hn::Repartition<uint32_t, Tag>(), term->value_twice));  // needs no shuffle
#endif
        const int16_t* line = lines + term->line * strip + first;
#pragma GCC unroll 8
        for (size_t i = 0; i < vectors; ++i) sum[i] = Sub(sum[i], MulFixedPoint15(value, Load(d, line + i * lanes)));
      }
#pragma GCC unroll 8
      for (size_t i = 0; i < vectors; ++i) Store(sum[i], d, sums + row * stride + first + i * lanes);
    }
  }
}

/// Notes the columns whose sum and `penalty` are within either limit, and returns how many there are.
size_t collect_near(const int16_t* sums, size_t columns, int16_t penalty, int16_t limit, const int16_t* limits,
                    SparseScreen::Near* near) {
  const Tag d;
  constexpr size_t word = 64;
  size_t found = 0;
  for (size_t first = 0; first < columns; first += word) {
    const auto beyond = [&](size_t i) HWY_ATTR {
      return Gt(SaturatedAdd(Load(d, sums + first + i), Set(d, penalty)),
                Max(LoadU(d, limits + first + i), Set(d, limit)));
    };
    auto all = beyond(0);
#pragma GCC unroll 8
    for (size_t i = lanes; i < word; i += lanes) all = And(all, beyond(i));
    if (AllTrue(d, all)) continue;
    uint64_t failed = columns - first < word ? ~uint64_t{0} << (columns - first) : 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < word; i += lanes) {
      uint64_t bits = 0;
      StoreMaskBits(d, beyond(i), reinterpret_cast<uint8_t*>(&bits));
      failed |= bits << i;
    }
    for (uint64_t passed = ~failed; passed != 0; passed &= passed - 1)
      near[found++].column = static_cast<uint32_t>(first + std::countr_zero(passed));
  }
  return found;
}

/// The `count`-th smallest.
int32_t nth_sum(std::span<const int16_t> sums, size_t count) {
  int32_t below = INT16_MIN - 1;
  for (int32_t step = 1 << 15; step > 0; step /= 2) {
    uint16_t within = 0;
    for (const int16_t sum : sums) within += sum <= static_cast<int16_t>(below + step) ? 1 : 0;
    if (within < count) below += step;
  }
  return below + 1;
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch {
namespace kernels {

HWY_EXPORT(sum_strip);
HWY_EXPORT(collect_near);
HWY_EXPORT(nth_sum);

static void dispatch_sum_strip(auto... arguments) { HWY_DYNAMIC_DISPATCH(sum_strip)(arguments...); }
static size_t dispatch_collect_near(auto... arguments) { return HWY_DYNAMIC_DISPATCH(collect_near)(arguments...); }
static int32_t dispatch_nth_sum(auto... arguments) { return HWY_DYNAMIC_DISPATCH(nth_sum)(arguments...); }

}  // namespace kernels

// Postings are padded to a multiple of this, so that short lists all take the same branches.
constexpr size_t screened_together = 4;

void SparseScreen::clear() {
  for (const int32_t bin : placed_bins_) places_[bin] = 0;
  placed_bins_.clear();
  columns_ = stride_ = 0;
}

SparseScreen::Transposed SparseScreen::transposed(const Codes& codes, std::span<const uint32_t> members) {
  clear();
  auto& [offsets, bins, ends, postings] = transposed_;
  offsets.clear();
  bins.clear();
  ends.clear();
  for (const uint32_t member : members) {
    offsets.push_back(codes.offsets[member]);
    for (const int32_t bin : codes.rows[member].indices) {
      if (places_[bin]++ == 0) bins.push_back(bin);
    }
  }
  int32_t count = 0;
  for (const int32_t bin : bins) ends.push_back(count += std::exchange(places_[bin], count));
  postings.resize(count);
  for (size_t column = 0; column < members.size(); ++column) {
    const RowView<int16_t> code = codes.rows[members[column]];
    for (size_t entry = 0; entry < code.size(); ++entry)
      postings[places_[code.indices[entry]]++] = {static_cast<uint16_t>(column), code.values[entry]};
  }
  for (const int32_t bin : bins) places_[bin] = 0;
  return {offsets, bins, ends, postings};
}

void SparseScreen::assign(const Transposed& columns, std::span<const uint8_t> wanted) {
  if (columns.offsets.size() > max_columns) throw std::length_error("too many columns for one screen");
  clear();
  columns_ = columns.offsets.size();
  stride_ = round_up(columns_, strip);
  near_.resize(stride_);

  // In one strip, a line costs less than to reach a bin's postings.
  const double most_postings = stride_ == strip ? 0 : line_share * static_cast<double>(stride_);
  std::vector<std::span<const Posting>> on_lines(1);
  list_ends_.assign(1, 0);
  postings_.resize(columns.postings.size() + screened_together * columns.bins.size());
  Buffer<uint32_t> chosen(columns.bins.size());
  size_t count = 0;
  for (uint32_t i = 0; i < chosen.size(); ++i) {
    chosen[count] = i;
    count += wanted.empty() ? 1 : wanted[columns.bins[i]];
  }
  for (const uint32_t i : std::span(chosen).first(count)) {
    const int32_t bin = columns.bins[i];
    placed_bins_.push_back(bin);
    const std::span<const Posting> list =
        columns.postings.first(columns.ends[i]).subspan(i == 0 ? 0 : columns.ends[i - 1]);
    if (static_cast<double>(list.size()) > most_postings) {
      places_[bin] = static_cast<int32_t>(on_lines.size());
      on_lines.push_back(list);
      continue;
    }
    places_[bin] = -static_cast<int32_t>(list_ends_.size());
    Posting* const padding = std::copy_n(list.data(), list.size(), &postings_[list_ends_.back()]);
    for (size_t j = 0; j + 1 < screened_together; ++j) padding[j] = {static_cast<uint16_t>(j), 0};
    list_ends_.push_back(list_ends_.back() + static_cast<uint32_t>(round_up(list.size(), screened_together)));
  }

  line_count_ = on_lines.size();
  lines_.assign(line_count_ * stride_, 0);
  const auto cell = [lines = lines_.data(), strip_size = strip * line_count_](size_t line, size_t column) {
    return lines + column / strip * strip_size + line * strip + column % strip;
  };
  for (size_t column = 0; column < columns_; ++column)
    *cell(0, column) = static_cast<int16_t>(columns.offsets[column] >> rough_bits);
  for (size_t line = 1; line < line_count_; ++line) {
    for (const auto [column, value] : on_lines[line]) *cell(line, column) = value;
  }
}

void SparseScreen::add_lines(const Codes& codes, Range tile) {
  stop_if_asked();
  const size_t entries = codes.rows.offsets[tile.end] - codes.rows.offsets[tile.first];
  terms_.resize(entries + 1);
  visits_.resize(entries + 1);
  term_ends_.clear();
  visit_ends_.clear();
  starts_.clear();
  Term* const terms = terms_.data();
  Visit* const visits = visits_.data();
  const int32_t* const places = places_.data();
  uint32_t term_count = 0, visit_count = 0;
  for (int64_t row = tile.first; row < tile.end; ++row) {
    const RowView<int16_t> code = codes.rows[row];
    // Whether a bin has a line cannot be predicted, so each entry is written both ways, and one is then overwritten.
    for (size_t entry = 0; entry < code.size(); ++entry) {
      const int32_t place = places[code.indices[entry]];
      terms[term_count] = {static_cast<uint32_t>(place), static_cast<uint16_t>(code.values[entry]) * 0x10001U};
      term_count += place > 0 ? 1 : 0;
      visits[visit_count] = {static_cast<uint32_t>(-place), code.values[entry]};
      visit_count += place < 0 ? 1 : 0;
    }
    term_ends_.push_back(term_count);
    visit_ends_.push_back(visit_count);
    starts_.push_back(static_cast<int16_t>(sum_of(codes.offsets[row]) + 1));  // for the low bits of both offsets
  }
  sums_.resize(tile.size() * sums_stride() + strip);
  for (size_t first = 0; first < stride_; first += strip) {
    kernels::dispatch_sum_strip(&lines_[first * line_count_], terms, std::span<const uint32_t>(term_ends_),
                                starts_.data(), &sums_[first], sums_stride());
  }
}

void SparseScreen::add_postings(size_t place, size_t entries) {
  int16_t* const sums = row_sums_ = &sums_[place * sums_stride()];
  if (entries > max_entries) {
    std::fill_n(sums, stride_, sum_of(0));
    return;
  }
  constexpr size_t ahead = 8;
  const Posting* const postings = postings_.data();
  for (size_t i = place == 0 ? 0 : visit_ends_[place - 1]; i < visit_ends_[place]; ++i) {
    if (i + ahead < visit_ends_.back()) {
      const Posting* later = postings + list_ends_[visits_[i + ahead].list - 1];
      __builtin_prefetch(later);
      __builtin_prefetch(later + 16);
    }
    const auto [number, value] = visits_[i];
    for (const Posting *next = postings + list_ends_[number - 1], *end = postings + list_ends_[number]; next < end;
         next += screened_together) {
#pragma GCC unroll 4
      for (size_t j = 0; j < screened_together; ++j) {
        const int32_t product = (value * next[j].value + (1 << (rough_bits - 1))) >> rough_bits;
        sums[next[j].column] = static_cast<int16_t>(sums[next[j].column] - product);
      }
    }
  }
}

std::span<const SparseScreen::Near> SparseScreen::near(int32_t limit, const Limits& limits, int32_t penalty) {
  const auto rough_penalty = static_cast<int16_t>(std::min<int32_t>(penalty >> rough_bits, INT16_MAX));
  const std::span<Near> found(near_.data(),
                              kernels::dispatch_collect_near(row_sums_, columns_, rough_penalty, sum_of(limit),
                                                             limits.sums_.data(), near_.data()));
  for (auto& [column, gap] : found) gap = gap_of(row_sums_[column]);
  return found;
}

int32_t SparseScreen::limit_for(size_t count) const {
  return gap_of(kernels::dispatch_nth_sum(std::span<const int16_t>(row_sums_, columns_), std::min(count, columns_)));
}

}  // namespace aitch
#endif
