#include "search/bounded_search.hpp"

#include "core/prefetch.hpp"
#include "kernels/panel.hpp"
#include "kernels/select.hpp"

namespace aitch {
namespace {

/// The rows whose shadows leave them a chance wait, since the limit falls as the scan goes on, and spares most of them.
class WaitingRows {
 public:
  WaitingRows(const BoundedSearch& search, const Points& queries, std::span<const int64_t> own_positions, size_t k)
      : lists(queries.size(), k),
        limits(queries.size(), INT32_MAX),
        search_(search),
        queries_(queries),
        own_positions_(own_positions),
        keys_(queries.size()) {}

  void add(size_t query, int32_t gap, size_t row) {
    keys_[query].push_back(int64_t{gap} << 32 | static_cast<int64_t>(row));
    ++count_;
  }

  /// Lowers each limit by measuring the nearest shadows.
  void measure_likeliest() {
    std::vector<Pair> pairs;
    for (uint32_t query = 0; query < keys_.size(); ++query) {
      std::vector<int64_t>& keys = keys_[query];
      if (keys.empty()) continue;
      std::vector<int64_t> copy = keys;
      const int64_t last = kernels::keep_smallest(copy, std::min(keys.size(), lists.k() + 1));
      for (const int64_t key : std::span(copy).first(std::min(keys.size(), lists.k() + 1))) list(query, key, pairs);
      std::erase_if(keys, [&](int64_t key) { return key <= last || key >> 32 > limits[query]; });
    }
    measure(pairs);
  }

  void measure_all() {
    measure_likeliest();
    std::vector<Pair> pairs;
    for (uint32_t query = 0; query < keys_.size(); ++query) {
      for (const int64_t key : std::exchange(keys_[query], {})) list(query, key, pairs);
    }
    measure(pairs);
    count_ = 0;
  }

  bool crowded() const { return count_ > size_t{1} << 20; }

  NeighborLists lists;
  std::vector<int32_t> limits;  // of the gaps of each query

 private:
  struct Pair {
    uint32_t row, query;
    int32_t gap;
  };

  void list(uint32_t query, int64_t key, std::vector<Pair>& pairs) const {
    const Pair pair{static_cast<uint32_t>(key), query, static_cast<int32_t>(key >> 32)};
    if (search_.left_out[pair.row] || search_.first_position + pair.row == own_positions_[query]) return;
    if (pair.gap <= limits[query]) pairs.push_back(pair);
  }

  /// Row by row, so that each comes from memory once.
  void measure(std::vector<Pair>& pairs) {
    constexpr size_t ahead = 4;
    std::ranges::sort(pairs, {}, &Pair::row);
    const Points& points = search_.points;
    for (size_t i = 0; i < pairs.size(); ++i) {
      if (i + ahead < pairs.size()) prefetch(points[pairs[i + ahead].row].values);
      const auto [row, query, gap] = pairs[i];
      if (gap > limits[query]) continue;
      lists.offer(query,
                  {distance(search_.kind, queries_[query], points[row], points.bins), search_.first_position + row});
      if (lists.full(query))
        limits[query] = Sketcher::largest_gap(chord_of(search_.kind, lists[query].back().distance));
    }
  }

  const BoundedSearch& search_;
  const Points& queries_;
  std::span<const int64_t> own_positions_;
  std::vector<std::vector<int64_t>> keys_;  // gap, then row
  size_t count_ = 0;
};

}  // namespace

NeighborLists BoundedSearch::operator()(const Points& queries, std::span<const int64_t> own_positions, size_t k) const {
  const Codes query_shadows = sketcher.shadows(queries);
  WaitingRows waiting(*this, queries, own_positions, k);
  Buffer<int32_t> gaps;
  Buffer<kernels::Hit> hits;
  for (size_t first = 0, next_lowering = 0; first < points.size();) {
    const Panel panel(shadows, batch_at(first, Panel::ideal_columns(false), points.size()));
    for (size_t start = 0; start < queries.size(); start += Panel::max_queries) {
      const Range tile = batch_at(start, Panel::max_queries, queries.size());
      panel.gaps(query_shadows, tile, gaps);
      const auto limits = std::span(waiting.limits).subspan(start, tile.size());
      for (const auto [line, column] :
           kernels::collect_in_tile(gaps.data(), panel.stride(), panel.size(), limits, hits)) {
        waiting.add(start + line, gaps[line * panel.stride() + column], first + column);
      }
    }
    first += panel.size();
    if (waiting.crowded()) waiting.measure_all();
    if (first < next_lowering) continue;
    waiting.measure_likeliest();
    next_lowering = 4 * first;
  }
  waiting.measure_all();
  return std::move(waiting.lists);
}

}  // namespace aitch
