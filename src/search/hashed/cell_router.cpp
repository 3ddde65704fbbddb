#include "search/hashed/cell_router.hpp"

#include <array>

namespace aitch {
namespace {

Range all_of(const Codes& codes) { return {0, static_cast<int64_t>(codes.size())}; }

/// For each code, the ids of its `count` nearest columns in its `opened` buckets, the very nearest first.
std::vector<uint32_t> nearest_in(const Buckets& buckets, const Codes& codes, std::span<const uint32_t> opened,
                                 size_t count) {
  Shortlists nearest(codes.size(), count);
  const size_t per_code = opened.size() / codes.size();
  std::vector<Visit> first, rest;
  for (uint32_t code = 0; code < codes.size(); ++code) {
    for (size_t i = 0; i < per_code; ++i) (i == 0 ? first : rest).push_back({opened[code * per_code + i], code});
  }
  buckets.scan(codes, first, nearest);
  buckets.scan(codes, rest, nearest);

  std::vector<uint32_t> ids(codes.size() * count, Router::no_bucket);
  for (size_t code = 0; code < codes.size(); ++code) {
    const std::span<int64_t> keys = nearest.keys(code);
    if (!keys.empty()) std::iter_swap(keys.begin(), std::ranges::min_element(keys));
    for (size_t i = 0; i < keys.size(); ++i) ids[code * count + i] = static_cast<uint32_t>(Shortlists::id_of(keys[i]));
  }
  return ids;
}

}  // namespace

CellRouter::CellRouter(const Codes& centres, bool narrow)
    : CellRouter(CellCentres{centres, centres.take(std::array{0U}), {0, all_of(centres).end}, narrow}) {}

CellRouter::CellRouter(CellCentres centres)
    : centres_(std::move(centres)), cell_count_(centres_.cells.size()), group_count_(centres_.groups.size()) {
  const auto& [cells, groups, starts, narrow] = centres_;
  code_bins_ = cells.rows.sparse ? cells.rows.values.size() / cell_count_ : cells.rows.bins / (narrow ? 2 : 1);
  groups_.add(0, narrow ? narrowed(groups) : groups, all_of(groups), 0);
  const Codes packed = narrow ? narrowed(cells) : cells;
  for (uint32_t group = 0; group < group_count_; ++group) {
    cells_.add(group, packed, {starts[group], starts[group + 1]}, starts[group]);
  }
}

size_t CellRouter::groups_to_open(size_t probes) const {
  // The nearest cells are spread over more groups than their number suggests.
  const size_t cells_in_group = divide_up(cell_count_, group_count_);
  const auto spread = static_cast<size_t>(1.5 * std::sqrt(static_cast<double>(probes)));
  return std::min(group_count_, 1 + spread + 2 * probes / cells_in_group);
}

double CellRouter::work(size_t probes) const {
  constexpr size_t screening = 24, opening = 5000, ranking = 1500;  // for a centre, a group and a probe, as in work.hpp
  const size_t opened = groups_to_open(probes), centres = group_count_ + opened * cell_count_ / group_count_;
  return static_cast<double>(centres * (code_bins_ + screening) + opening * opened + ranking * probes);
}

std::vector<uint32_t> CellRouter::route(const Codes& codes, size_t probes) const {
  if (codes.size() == 0) return {};
  if (centres_.narrow && !codes.narrow) return route(narrowed(codes), probes);
  std::vector<uint32_t> opened(codes.size(), 0);
  if (group_count_ > 1) opened = nearest_in(groups_, codes, opened, groups_to_open(probes));
  return nearest_in(cells_, codes, opened, probes);
}

}  // namespace aitch
