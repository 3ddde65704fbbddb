#include "metric/learn/trial.hpp"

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
  ListMaker(size_t points, size_t count, Range asked)
      : lists{count, std::vector<int32_t>(asked.size() * count)},
        asked_(asked),
        minima_(std::min(points, round_up(4 * count, 64))) {}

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
    int32_t* list = &lists.members[(self - asked_.first) * lists.count];
    for (size_t i = 0; i < lists.count; ++i) list[i] = static_cast<int32_t>(keys_[i]);
  }

  NearestLists lists;

 private:
  Range asked_;
  std::vector<int32_t> minima_;
  std::vector<int64_t> keys_;
};

constexpr size_t most_mirrored = 2048;  // points, whose triangle of gaps takes 8 MB

/// Makes every list from half the gaps: a tile is measured against itself and earlier points, and takes the rest from
/// the later tiles.
void add_by_symmetry(const Points& points, ListMaker& maker) {
  const Codes codes = quantize(points);
  const size_t size = points.size(), height = Panel::max_queries;
  const Panel panel(codes, batch_at(0, size, size));
  std::vector<Buffer<int32_t>> by_earlier_point(divide_up(size, height));  // each tile's gaps, turned
  Buffer<int32_t> gaps;
  for (size_t tile = by_earlier_point.size(); tile-- > 0;) {
    const Range rows = batch_at(tile * height, height, size);
    panel.gaps(codes, numbers_in(rows), gaps, rows.end);
    by_earlier_point[tile].resize(rows.first * rows.size());
    int32_t* turned = by_earlier_point[tile].data();
    for (int64_t column = 0; column < rows.first; ++column) {
      for (size_t i = 0; i < rows.size(); ++i) *turned++ = gaps[i * panel.stride() + column];
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      const std::span line(&gaps[i * panel.stride()], size);
      for (size_t later = tile + 1; later < by_earlier_point.size(); ++later) {
        const Range columns = batch_at(later * height, height, size);
        std::copy_n(&by_earlier_point[later][(rows.first + i) * columns.size()], columns.size(), &line[columns.first]);
      }
      maker.add(line, rows.first + i);
    }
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
  return nearest_within(points, distance, count, {0, std::ssize(points)});
}

NearestLists nearest_within(const Points& points, Distance distance, size_t count, Range asked) {
  const size_t size = points.size();
  ListMaker maker(size, count, asked);
  if (follows_chord(distance) && asked.size() == size && size <= most_mirrored) {
    add_by_symmetry(points, maker);
    return std::move(maker.lists);
  }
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
