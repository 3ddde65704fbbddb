#include "kernels/panel.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "core/stop_check.hpp"
#include "kernels/gap_tile.hpp"

namespace aitch {
namespace {

/// Above this share of the columns, a bin's postings cost more than its place in the dense kernel.
constexpr double dense_share = 0.12;
/// Lists of postings are padded to a multiple of this, so that the short ones all take the same branches.
constexpr size_t posting_group = 4;
constexpr size_t visits_ahead = 6;

size_t packed_place(size_t column, size_t bin, size_t bins, size_t strip) {
  return column / strip * strip * bins + bin / 2 * 2 * strip + column % strip * 2 + bin % 2;
}

}  // namespace

Panel::Panel(const Codes& codes, Range members) : Panel(codes, numbers_in(members)) {}

Panel::Panel(const Codes& codes, std::span<const uint32_t> members) : size_(members.size()) {
  if (size_ > max_columns) throw std::length_error("too many columns for one panel");
  const size_t strip = kernels::strip_columns();
  offsets_.assign(round_up(size_, strip), 0);
  for (size_t column = 0; column < size_; ++column) offsets_[column] = codes.offsets[members[column]];
  if (codes.rows.sparse) {
    index_sparse(codes, members);
    return;
  }
  dense_bins_ = codes.rows.bins;
  strips_.resize(stride() * dense_bins_);
  if (size_ < stride()) std::fill_n(strips_.data() + (stride() - strip) * dense_bins_, strip * dense_bins_, 0);
  for (size_t column = 0; column < size_; ++column) {
    const int16_t* code = codes.rows[members[column]].values.data();
    int16_t* target = strips_.data() + packed_place(column, 0, dense_bins_, strip);
    for (size_t bin = 0, bins = dense_bins_; bin < bins; bin += 2) std::memcpy(target + bin * strip, code + bin, 4);
  }
}

size_t Panel::slot_of(int32_t bin) const {
  const size_t mask = slots_.size() - 1;
  size_t slot = static_cast<uint32_t>(bin) * size_t{0x9e3779b1} & mask;
  while (slots_[slot].bin != bin && slots_[slot].bin >= 0) slot = (slot + 1) & mask;
  return slot;
}

void Panel::index_sparse(const Codes& codes, std::span<const uint32_t> members) {
  std::vector<bool> used(codes.rows.bins);
  size_t distinct = 0;
  for (const uint32_t member : members) {
    for (const int32_t bin : codes.rows[member].indices) {
      distinct += used[bin] ? 0 : 1;
      used[bin] = true;
    }
  }
  slots_.resize(std::bit_ceil(distinct + distinct / 2 + 1));
  for (const uint32_t member : members) {
    for (const int32_t bin : codes.rows[member].indices) {
      Slot& slot = slots_[slot_of(bin)];
      slot.bin = bin;
      ++slot.end;
    }
  }

  uint32_t posting_count = 1;  // so that no list ends at 0
  for (Slot& slot : slots_) {
    if (slot.bin < 0) continue;
    const uint32_t uses = slot.end;
    if (uses > dense_share * static_cast<double>(size_)) {
      slot.first = static_cast<uint32_t>(dense_bins_++);
      slot.end = 0;
    } else {
      slot.first = slot.end = posting_count;
      posting_count += round_up(uses, posting_group);
    }
  }
  dense_bins_ = round_up(dense_bins_, 2);
  strips_.assign(stride() * dense_bins_, 0);
  postings_.resize(posting_count);
  for (size_t i = 0; i < postings_.size(); ++i) postings_[i] = {static_cast<uint16_t>(i % 8 < size_ ? i % 8 : 0), 0};
  const size_t strip = kernels::strip_columns();
  for (size_t column = 0; column < size_; ++column) {
    const RowView<int16_t> code = codes.rows[members[column]];
    for (size_t entry = 0; entry < code.size(); ++entry) {
      Slot& slot = slots_[slot_of(code.indices[entry])];
      if (slot.end == 0) {
        strips_[packed_place(column, slot.first, dense_bins_, strip)] = code.values[entry];
      } else {
        postings_[slot.end++] = {static_cast<uint16_t>(column), code.values[entry]};
      }
    }
  }
}

void Panel::gaps(const Codes& queries, Range which, Buffer<int32_t>& out) const {
  gaps(queries, numbers_in(which), out);
}

void Panel::gaps(const Codes& queries, std::span<const uint32_t> which, Buffer<int32_t>& out, size_t wanted) const {
  if (which.size() > max_queries) throw std::length_error("too many queries for one tile");
  stop_if_asked();
  out.resize(which.size() * stride());
  std::array<const int16_t*, max_queries> dense_parts;
  std::array<int32_t, max_queries> query_offsets;

  struct Visit {
    uint32_t query, first, end;
    int32_t value;
  };
  // Whether a bin is dense cannot be predicted, so each entry is written both ways, and one way is then overwritten.
  const size_t line_bins = dense_bins_ + 2;
  std::vector<int16_t> common(queries.rows.sparse ? which.size() * line_bins : 0);
  size_t entries = 0, visit_count = 0;
  for (const uint32_t query : which) entries += queries.rows[query].indices.size();
  Buffer<Visit> visits(queries.rows.sparse ? entries + visits_ahead : 0);
  for (uint32_t i = 0; i < which.size(); ++i) {
    const RowView<int16_t> code = queries.rows[which[i]];
    query_offsets[i] = queries.offsets[which[i]];
    dense_parts[i] = code.sparse ? common.data() + i * line_bins : code.values.data();
    for (size_t entry = 0; entry < code.indices.size(); ++entry) {
      const Slot slot = slots_[slot_of(code.indices[entry])];
      const size_t is_dense = static_cast<size_t>(slot.end == 0) & static_cast<size_t>(slot.bin >= 0);
      visits[visit_count] = {i, slot.first, slot.end, code.values[entry]};
      visit_count += static_cast<size_t>(slot.end != 0);
      common[i * line_bins + dense_bins_ - is_dense * (dense_bins_ - slot.first)] = code.values[entry];
    }
  }
  const size_t columns = std::min(stride(), round_up(wanted, kernels::strip_columns()));
  kernels::compute_gap_tile({dense_parts.data(), query_offsets.data(), which.size(), strips_.data(), offsets_.data(),
                             columns, stride(), dense_bins_ / 2, out.data(), queries.narrow});
  if (visit_count == 0) return;
  std::fill_n(&visits[visit_count], visits_ahead, Visit{});
  const Posting* postings = postings_.data();
  auto* const lines = reinterpret_cast<uint32_t*>(out.data());  // columns that are not wanted may wrap round
  const size_t line_length = stride();
  for (size_t number = 0; number < visit_count; ++number) {
    const Visit visit = visits[number];
    __builtin_prefetch(postings + visits[number + visits_ahead].first);
    uint32_t* line = lines + visit.query * line_length;
    for (const Posting *next = postings + visit.first, *end = postings + visit.end; next < end; next += posting_group) {
      if (next->column >= wanted) break;
#pragma GCC unroll 4
      for (size_t i = 0; i < posting_group; ++i) line[next[i].column] -= visit.value * next[i].value;
    }
  }
}

std::vector<Panel> make_panels(const Codes& codes) {
  std::vector<Panel> panels;
  const auto step = static_cast<int64_t>(Panel::ideal_columns(codes.rows.sparse));
  const auto count = static_cast<int64_t>(codes.size());
  for (int64_t first = 0; first < count; first += step) {
    panels.emplace_back(codes, Range{first, std::min(count, first + step)});
  }
  return panels;
}

}  // namespace aitch
