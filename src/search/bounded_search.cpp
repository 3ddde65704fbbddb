#include "search/bounded_search.hpp"

#include "kernels/panel.hpp"
#include "kernels/select.hpp"
#include "search/shortlists.hpp"

namespace aitch {

NeighborLists BoundedSearch::operator()(const Points& queries, std::span<const int64_t> own_positions, size_t k) const {
  const Codes query_shadows = sketcher.shadows(queries);
  const size_t step = Panel::ideal_columns(false);
  Buffer<int32_t> gaps, places(step);
  const auto scan = [&](const auto& visit) {
    for (size_t first = 0; first < points.size(); first += step) {
      const Panel panel(shadows, batch_at(first, step, points.size()));
      for (size_t start = 0; start < queries.size(); start += Panel::max_queries) {
        const Range tile = batch_at(start, Panel::max_queries, queries.size());
        panel.gaps(query_shadows, tile, gaps);
        for (size_t i = 0; i < tile.size(); ++i)
          visit(start + i, std::span(&gaps[i * panel.stride()], panel.size()), first);
      }
    }
  };
  NeighborLists lists(queries.size(), k);
  const auto measure = [&](size_t query, int64_t row) {
    if (left_out[row] || first_position + row == own_positions[query]) return;
    lists.offer(query, {distance(kind, queries[query], points[row], points.bins), first_position + row});
  };

  // The nearest shadows give a first answer, and every row whose shadow leaves it a chance is then measured.
  Shortlists nearest(queries.size(), k + 1);
  scan([&](size_t query, std::span<const int32_t> line, int64_t first) { nearest.add_gaps(query, line, first); });
  for (size_t query = 0; query < queries.size(); ++query) {
    for (const int64_t key : nearest.keys(query)) measure(query, Shortlists::id_of(key));
  }
  scan([&](size_t query, std::span<const int32_t> line, int64_t first) {
    const int32_t limit =
        lists.full(query) ? Sketcher::largest_gap(chord_of(kind, lists[query].back().distance)) : INT32_MAX;
    for (const int32_t place : std::span(places.data(), kernels::collect_at_most(line, limit, places.data()))) {
      measure(query, first + place);
    }
  });
  return lists;
}

}  // namespace aitch
