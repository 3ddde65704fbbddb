#include "medoids/cost_scale.hpp"

#include <bit>

#include "kernels/swap_prices.hpp"

namespace aitch {
namespace {

constexpr float highest_cost = 1 << 29;

}  // namespace

CostScale::CostScale(Distance kind, const Points& points, double diameter)
    : key_scale_{kind, kind == Distance::aitchison ? diameter / 2 : 1},
      points_(points),
      costs_per_unit_(highest_cost / diameter),
      keyed_(key_scale_, points) {}

void CostScale::for_each_row(std::span<const uint32_t> rows, const Points& others,
                             const std::function<void(size_t, std::span<const int32_t>)>& visit) const {
  if (rows.empty()) return;
  Buffer<int32_t> keys(others.size());
  if (precise_) {
    for (size_t i = 0; i < rows.size(); ++i) {
      for (size_t other = 0; other < keys.size(); ++other) {
        keys[other] = std::bit_cast<int32_t>(distance(key_scale_.kind, points_[rows[i]], others[other], points_.bins));
      }
      visit(i, keys);
    }
    return;
  }
  const KeyPanel panel({key_scale_, others});
  for (size_t first = 0; first < rows.size(); first += Panel::max_queries) {
    const std::span<const uint32_t> tile = rows.subspan(first, std::min(Panel::max_queries, rows.size() - first));
    panel.keys(keyed_, tile, keys);
    for (size_t i = 0; i < tile.size(); ++i) visit(first + i, {&keys[i * panel.stride()], panel.size()});
  }
}

void CostScale::keys_to_costs(std::span<int32_t> keys) const {
  distances_.resize(std::max(distances_.size(), keys.size()));
  if (precise_) {
    std::ranges::transform(keys, distances_.begin(), [](int32_t key) { return std::bit_cast<float>(key); });
  } else {
    key_scale_.distances(keys, distances_);
  }
  // farthest_key gives NaN, or more than the highest cost.
  kernels::fix_costs({distances_.data(), keys.size()}, static_cast<float>(costs_per_unit_), highest_cost, keys.data());
}

}  // namespace aitch
