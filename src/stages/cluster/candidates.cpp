#include "stages/cluster/candidates.hpp"

#include <bit>
#include <cmath>
#include <map>

#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "stages/cluster/cluster_means.hpp"

namespace aitch {
namespace {

// A scored row is a score above a position, so that the least over all ranks takes one integer allreduce.
constexpr int position_bits = 40;
constexpr int64_t no_row = INT64_MAX;

int64_t scored_row(float score, int64_t position) {
  return int64_t{std::bit_cast<int32_t>(std::max(0.0F, score)) >> 8} << position_bits | position;
}

int64_t position_of(int64_t packed) { return packed == no_row ? -1 : packed & ((int64_t{1} << position_bits) - 1); }

float squared_distance_to_mean(PointView point, PointView mean, float mean_squares) {
  if (!point.sparse) return distance(Distance::hellinger, point, mean, point.size());
  float total = mean_squares;
  for (size_t entry = 0; entry < point.size(); ++entry) {
    const float centre = mean.values[static_cast<uint32_t>(point.indices[entry]) % static_cast<uint32_t>(mean.size())];
    total += point.values[entry] * (point.values[entry] - 2 * centre);
  }
  return total + 1;  // folded bins can take it below 0
}

}  // namespace

std::vector<int64_t> distinct_rows(Communicator& comm, const Shard& shard, std::span<const uint64_t> digests,
                                   size_t count, uint64_t key) {
  struct Draw {
    uint64_t number;
    int64_t position;
  };
  std::map<uint64_t, int64_t> lowest;  // equal rows draw one number, and the first of them stands for all
  const auto enter = [&](Draw draw) {
    if (lowest.size() == count && draw.number >= lowest.rbegin()->first) return;
    lowest.emplace(draw.number, draw.position);
    if (lowest.size() > count) lowest.erase(std::prev(lowest.end()));
  };
  for (size_t row = 0; row < digests.size(); ++row)
    enter({mix(key, digests[row]), shard.mine.first + static_cast<int64_t>(row)});
  std::vector<Draw> mine;
  mine.reserve(lowest.size());
  for (const auto& [number, position] : lowest) mine.push_back({number, position});
  lowest.clear();
  for (const Draw draw : comm.concatenate(mine)) enter(draw);
  std::vector<int64_t> positions;
  positions.reserve(lowest.size());
  for (const auto& [number, position] : lowest) positions.push_back(position);
  return positions;
}

std::vector<int64_t> central_rows(Communicator& comm, const Shard& shard, const AssignedSample& sample,
                                  size_t per_cluster, std::span<const int64_t> tried) {
  const size_t clusters = sample.medoids().size(), members = sample.rows().size(), bins = shard.points.bins;
  std::vector<int32_t> slots(members);
  for (size_t member = 0; member < members; ++member) slots[member] = sample.nearest(member).slot;

  std::vector<std::vector<int64_t>> scored(clusters);
  constexpr size_t most_sums = size_t{1} << 20;
  const size_t width = shard.points.sparse ? std::min(bins, std::max<size_t>(most_sums / clusters, 1024)) : bins;
  for (size_t first = 0, step = divide_up(most_sums, width); first < clusters; first += step) {
    const Range some = batch_at(first, step, clusters);
    const Points means = cluster_means(comm, shard.points, sample.rows(), slots, some, width);
    std::vector<float> squares(some.size());
    for (size_t i = 0; i < some.size(); ++i) squares[i] = kernels::dot(means[i].values, means[i].values);
    auto next_tried = tried.begin();
    for (size_t member = 0; member < members; ++member) {
      const int64_t position = shard.mine.first + sample.rows()[member];
      while (next_tried != tried.end() && *next_tried < position) ++next_tried;
      if (!some.contains(slots[member]) || (next_tried != tried.end() && *next_tried == position)) continue;
      const size_t mean = slots[member] - first;
      scored[slots[member]].push_back(scored_row(
          squared_distance_to_mean(shard.points[sample.rows()[member]], means[mean], squares[mean]), position));
    }
  }

  for (std::vector<int64_t>& own : scored) {
    own.push_back(no_row);
    std::partial_sort(own.begin(), own.begin() + std::min(own.size(), per_cluster), own.end());
  }
  std::vector<size_t> won(clusters);
  std::vector<int64_t> positions, least(clusters);
  for (size_t place = 0; place < per_cluster; ++place) {
    for (size_t slot = 0; slot < clusters; ++slot) least[slot] = scored[slot][won[slot]];
    comm.min_in_place(least);
    for (size_t slot = 0; slot < clusters; ++slot) {
      if (least[slot] != no_row && least[slot] == scored[slot][won[slot]]) ++won[slot];
      positions.push_back(position_of(least[slot]));
    }
  }
  return positions;
}

std::vector<int64_t> outlying_rows(Communicator& comm, const Shard& shard, const AssignedSample& sample, size_t count,
                                   uint64_t key) {
  constexpr size_t farthest = 4;
  std::vector<int64_t> least(count + farthest, no_row);
  for (size_t member = 0; member < sample.rows().size(); ++member) {
    const auto cost = static_cast<float>(sample.nearest(member).cost);
    if (cost == 0) continue;
    // Each member enters one of the draws at random, and the lowest uniform number over the weight wins it.
    const int64_t position = shard.mine.first + sample.rows()[member];
    const uint64_t draw = mix(key + 1, position) >> 32;
    int64_t& weighted = least[draw * count >> 32];
    weighted = std::min(weighted, scored_row(static_cast<float>(row_lottery(key, position)) / (cost * cost), position));
    least[count + draw % farthest] = std::min(least[count + draw % farthest], scored_row(1 / cost, position));
  }
  comm.min_in_place(least);
  std::erase(least, no_row);
  std::ranges::transform(least, least.begin(), position_of);
  return least;
}

}  // namespace aitch
