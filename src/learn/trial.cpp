#include "learn/trial.hpp"

#include <bit>
#include <limits>

#include "kernels/fold.hpp"
#include "kernels/panel.hpp"
#include "kernels/select.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

/// Picks the smallest of one point's non-negative gaps to all points.
class ListMaker {
 public:
  ListMaker(size_t points, size_t count) : lists{count, {}}, minima_(std::min(points, round_up(4 * count, 64))) {
    lists.members.reserve(points * count);
  }

  void add(std::span<int32_t> gaps, size_t self) {
    gaps[self] = std::numeric_limits<int32_t>::max();
    kernels::fold_minima(gaps, minima_);
    const int32_t limit = kernels::rough_quantile(minima_, lists.count);
    keys_.clear();
    for (size_t lane = 0; lane < minima_.size(); ++lane) {
      if (minima_[lane] > limit) continue;
      for (size_t place = lane; place < gaps.size(); place += minima_.size()) {
        if (gaps[place] <= limit) keys_.push_back(int64_t{gaps[place]} << 32 | static_cast<int64_t>(place));
      }
    }
    kernels::keep_smallest(keys_, lists.count);
    for (size_t i = 0; i < lists.count; ++i) lists.members.push_back(static_cast<int32_t>(keys_[i]));
  }

  NearestLists lists;

 private:
  std::vector<int32_t> minima_;
  std::vector<int64_t> keys_;
};

void add_by_gaps(const Points& points, ListMaker& maker) {
  const Codes codes = quantize(points);
  const auto size = static_cast<int64_t>(points.size());
  const Panel panel(codes, Range{0, size});
  Buffer<int32_t> gaps;
  for (int64_t first = 0; first < size; first += Panel::max_queries) {
    const Range queries{first, std::min<int64_t>(size, first + Panel::max_queries)};
    panel.gaps(codes, queries, gaps);
    for (size_t i = 0; i < queries.size(); ++i) maker.add({&gaps[i * panel.stride()], points.size()}, first + i);
  }
}

void add_by_distances(const Points& points, Distance kind, ListMaker& maker) {
  const size_t size = points.size();
  Buffer<int32_t> gaps(size * size);
  for (size_t a = 0; a < size; ++a) {
    for (size_t b = a + 1; b < size; ++b) {
      // The bits of floats that are not negative rise as the floats do.
      const float apart = std::abs(distance(kind, points[a], points[b], points.bins));
      gaps[a * size + b] = gaps[b * size + a] = std::bit_cast<int32_t>(apart);
    }
    maker.add({&gaps[a * size], size}, a);
  }
}

}  // namespace

TrialMetric trial_metric(const Metric& metric) {
  return {metric.distance, [&metric](const Counts& counts) { return Mapper(metric).map(counts); }, !metric.projection};
}

std::vector<int32_t> NearestLists::appearances() const {
  std::vector<int32_t> times(members.size() / count);
  for (const int32_t member : members) ++times[member];
  return times;
}

NearestLists nearest_within(const Points& points, Distance distance, size_t count) {
  ListMaker maker(points.size(), count);
  if (follows_chord(distance)) {
    add_by_gaps(points, maker);
  } else {
    add_by_distances(points, distance, maker);
  }
  return std::move(maker.lists);
}

}  // namespace aitch
