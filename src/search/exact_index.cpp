#include "search/exact_index.hpp"

#include <unistd.h>

#include <cmath>
#include <optional>

#include "core/error.hpp"
#include "kernels/select.hpp"

namespace aitch {
namespace {

/// Few enough that a panel stays in the second-level cache while many queries pass over it.
size_t panel_columns(const Points& points) {
  static const size_t cache_bytes = std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 1L << 19);
  const size_t ideal = Panel::ideal_columns(points.sparse);
  return points.sparse ? ideal : std::min(ideal, round_up(cache_bytes / 5 / points.bins + 1, 32));
}

}  // namespace

/// The points that may still be among one query's nearest.
class ExactIndex::Screen {
 public:
  /// `wanted` counts the query's own point too. The entries are as for KeyScale::reach.
  Screen(size_t wanted, KeyScale scale, size_t query_entries, size_t point_entries)
      : wanted_(wanted),
        scale_(scale),
        query_entries_(query_entries),
        point_entries_(point_entries),
        prune_at_(2 * wanted + 16) {}

  void add(std::span<const int32_t> gaps, size_t first_member, int32_t* places) {
    if (limit_ == INT32_MAX && gaps.size() >= wanted_) tighten(kernels::rough_quantile(gaps, wanted_));
    const size_t count = kernels::collect_at_most(gaps, limit_, places);
    keys_.resize(keys_.size() + count);
    std::transform(places, places + count, keys_.end() - static_cast<int64_t>(count), [&](int32_t place) {
      return int64_t{gaps[place]} << 32 | static_cast<int64_t>(first_member + place);
    });
    if (keys_.size() >= prune_at_) prune();
  }

  /// Whether so many points tie that they should be measured now, and not held.
  bool crowded() const { return keys_.size() > 4 * wanted_ + 256; }

  /// Hands over the members that are to be measured.
  void drain(Buffer<uint32_t>& members) {
    prune();
    members.resize(keys_.size());
    std::ranges::transform(keys_, members.begin(), [](int64_t key) { return static_cast<uint32_t>(key); });
    keys_.clear();
    prune_at_ = 2 * wanted_ + 16;
  }

 private:
  void tighten(int32_t gap) { limit_ = std::min(limit_, scale_.reach(gap, query_entries_, point_entries_)); }

  void prune() {
    if (keys_.size() > wanted_) {
      thread_local std::vector<int64_t> copy;
      copy.assign(keys_.begin(), keys_.end());
      tighten(static_cast<int32_t>(kernels::keep_smallest(copy, wanted_) >> 32));
      size_t kept = 0;
      for (const int64_t key : keys_) {
        keys_[kept] = key;
        kept += key >> 32 <= limit_ ? 1 : 0;
      }
      keys_.resize(kept);
    }
    prune_at_ = 2 * keys_.size() + 16;
  }

  size_t wanted_;
  KeyScale scale_;
  size_t query_entries_, point_entries_;
  size_t prune_at_;
  int32_t limit_ = INT32_MAX;
  Buffer<int64_t> keys_;  // gap, then member
};

ExactIndex::ExactIndex(Distance kind, const Points& points, int64_t first_position, const std::vector<bool>& left_out)
    : scale_(KeyScale{kind}.widened(points, {0, static_cast<int64_t>(points.size())})),
      points_(points),
      first_position_(first_position) {
  for (uint32_t i = 0, count = checked_cast<uint32_t>(points.size()); i < count; ++i) {
    if (left_out.empty() || !left_out[i]) members_.push_back(i);
    most_entries_ = std::max(most_entries_, points[i].size());
  }
}

KeyPanel ExactIndex::make_panel(KeyScale scale, size_t first_member) const {
  const Range some = batch_at(first_member, panel_columns(points_), members_.size());
  return KeyPanel({scale, points_, {members_.begin() + some.first, members_.begin() + some.end}});
}

void ExactIndex::keep_panels() {
  if (!follows_chord(scale_.kind)) return;
  for (size_t first = 0; first < members_.size(); first += panels_.back().size())
    panels_.push_back(make_panel(scale_, first));
}

NeighborLists ExactIndex::search(const Points& queries, Range range, size_t k,
                                 std::span<const int64_t> own_positions) const {
  NeighborLists lists(range.size(), k);
  Buffer<uint32_t> chosen;
  Buffer<float> measured;
  std::vector<Neighbor> offered;
  const auto measure = [&](size_t query, Screen& screen) {
    screen.drain(chosen);
    for (uint32_t& member : chosen) member = members_[member];
    measured.resize(chosen.size());
    distances(scale_.kind, queries[range.first + query], points_, chosen, measured);
    offered.resize(chosen.size());
    const int64_t own = own_positions.empty() ? -1 : own_positions[query];
    size_t count = 0;
    for (size_t i = 0; i < chosen.size(); ++i) {
      offered[count] = {measured[i], positions_.empty() ? first_position_ + chosen[i] : positions_[chosen[i]]};
      count += offered[count].position != own ? 1 : 0;
    }
    lists.offer(query, std::span(offered).first(count), true);
  };

  // Queries that share each trip of the points from memory, or each packing of them. Long lists allow fewer.
  constexpr size_t most_keys_held = size_t{1} << 18;
  const size_t tiles = std::clamp<size_t>(most_keys_held / (k * Panel::max_queries), 1, 32);
  const size_t block = tiles * Panel::max_queries;
  Buffer<int32_t> gaps, places(panel_columns(points_));
  for (size_t first = 0; first < range.size(); first += block) {
    const size_t count = std::min(block, range.size() - first);
    const Range some = batch_at(range.first + first, count, range.end);
    const KeyScale scale = scale_.widened(queries, some);
    const KeyedRows keyed(scale, queries, numbers_in(some));
    std::vector<Screen> screens(
        count, Screen(k + (own_positions.empty() ? 0 : 1), scale, keyed.most_entries(), most_entries_));
    std::optional<KeyPanel> made;
    for (size_t first_member = 0, number = 0; first_member < members_.size(); ++number) {
      const KeyPanel& panel = panels_.empty() ? made.emplace(make_panel(scale, first_member)) : panels_[number];
      for (size_t start = 0; start < count; start += Panel::max_queries) {
        const Range tile = batch_at(start, Panel::max_queries, count);
        panel.keys(keyed, numbers_in(tile), gaps);
        for (size_t i = 0; i < tile.size(); ++i) {
          screens[start + i].add({&gaps[i * panel.stride()], panel.size()}, first_member, places.data());
          if (screens[start + i].crowded()) measure(first + start + i, screens[start + i]);
        }
      }
      first_member += panel.size();
    }
    for (size_t query = 0; query < count; ++query) measure(first + query, screens[query]);
  }
  return lists;
}

}  // namespace aitch
