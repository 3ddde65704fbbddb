#include "learn/trial.hpp"

#include <limits>

#include "kernels/fold.hpp"
#include "kernels/keys.hpp"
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
  return nearest_within(points, distance, count, {0, std::ssize(points)});
}

NearestLists nearest_within(const Points& points, Distance distance, size_t count, Range asked) {
  ListMaker maker(points.size(), count);
  const size_t size = points.size();
  const KeyedRows rows(KeyScale{distance}.widened(points, batch_at(0, size, size)), points);
  const KeyPanel panel(rows);
  Buffer<int32_t> keys;
  for (size_t first = asked.first; first < asked.end; first += Panel::max_queries) {
    const Range queries = batch_at(first, Panel::max_queries, asked.end);
    panel.keys(rows, numbers_in(queries), keys);
    for (size_t i = 0; i < queries.size(); ++i) maker.add({&keys[i * panel.stride()], size}, first + i);
  }
  return std::move(maker.lists);
}

}  // namespace aitch
