#include "medoids/candidates.hpp"

#include <bit>
#include <cmath>
#include <map>

#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "kernels/select.hpp"
#include "medoids/cluster_means.hpp"
#include "parallel/profile.hpp"

namespace aitch {
namespace {

// A scored row is a score above a position, so that the least over all ranks takes one integer allreduce.
constexpr int position_bits = 40, dropped_score_bits = 8;
constexpr int64_t no_row = INT64_MAX;

int64_t scored_row(float score, int64_t position) {
  return int64_t{std::bit_cast<int32_t>(std::max(0.0F, score)) >> dropped_score_bits} << position_bits | position;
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

void keep_least(std::vector<int64_t>& scored, size_t count) {
  const auto end = scored.begin() + static_cast<int64_t>(std::min(scored.size(), count));
  std::partial_sort(scored.begin(), end, scored.end());
  scored.erase(end, scored.end());
}

/// Collective. The positions of the `count` least scored rows of each group, over all ranks. Place `i * groups + group`
/// holds that group's i-th, or -1. Rows are scattered over cells, and an allreduce finds the least of every cell. Few
/// of the best share a cell, so two or three rounds find them all.
std::vector<int64_t> least_of_groups(Communicator& comm, std::vector<std::vector<int64_t>> mine, size_t count) {
  const size_t groups = mine.size(), cells = 4 * count;
  for (std::vector<int64_t>& own : mine) keep_least(own, count);
  std::vector<std::vector<int64_t>> best(groups);
  if (comm.size() == 1) best = mine;
  for (bool more = comm.size() > 1; more;) {
    std::vector<int64_t> least(groups * cells, no_row);
    const auto cell_of = [&](size_t group, int64_t row) -> int64_t& { return least[group * cells + mix(row) % cells]; };
    for (size_t group = 0; group < groups; ++group) {
      for (const int64_t row : mine[group]) cell_of(group, row) = std::min(cell_of(group, row), row);
    }
    comm.min_in_place(least);
    const WorkScope scope(comm, Work::repeated);
    more = false;
    for (size_t group = 0; group < groups; ++group) {
      const std::span won(&least[group * cells], cells);
      std::ranges::copy_if(won, std::back_inserter(best[group]), [](int64_t row) { return row != no_row; });
      keep_least(best[group], count);
      const int64_t limit = best[group].size() < count ? no_row : best[group].back();
      more = more || std::ranges::min(won) < limit;  // a better row may lie behind that winner
      std::erase_if(mine[group], [&](int64_t row) { return row > limit || row == cell_of(group, row); });
    }
  }
  std::vector<int64_t> positions(count * groups, -1);
  for (size_t group = 0; group < groups; ++group) {
    for (size_t i = 0; i < best[group].size(); ++i) positions[i * groups + group] = position_of(best[group][i]);
  }
  return positions;
}

}  // namespace

std::vector<uint32_t> sampled_rows(const Shard& shard, size_t members, uint64_t key) {
  const double share = static_cast<double>(members) / static_cast<double>(shard.total());
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < shard.mine.size(); ++row) {
    if (row_lottery(key, shard.mine.first + row) <= share) rows.push_back(row);
  }
  return rows;
}

Points replicate_candidates(Communicator& comm, const Shard& shard, std::span<const int64_t> positions) {
  if (positions.empty()) return {shard.points.bins, shard.points.sparse};
  if (shard.points.sparse || comm.size() == 1) return replicate_rows(comm, shard, positions);
  // All ranks but a row's owner add zeros, so its bits come through.
  Points points = Points::zeros(positions.size(), shard.points.bins);
  for (size_t i = 0; i < positions.size(); ++i) {
    if (!shard.mine.contains(positions[i])) continue;
    std::ranges::copy(shard.points[positions[i] - shard.mine.first].values, points.values_of(i).begin());
  }
  sum_halves<float>(comm, points.values);
  return points;
}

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

  return least_of_groups(comm, std::move(scored), per_cluster);
}

std::vector<int64_t> rows_nearest_to(Communicator& comm, const Shard& shard, const CostScale& scale,
                                     std::span<const uint32_t> rows, const Points& targets, size_t per_target) {
  std::vector<std::vector<int64_t>> scored(targets.size());
  std::vector<int32_t> limits(targets.size(), CostScale::farthest_key), places(targets.size());
  scale.for_each_row(rows, targets, [&](size_t i, std::span<const int32_t> keys) {
    for (const int32_t target :
         std::span(places.data(), kernels::collect_at_most_each(keys, limits.data(), places.data()))) {
      std::vector<int64_t>& own = scored[target];
      own.push_back(int64_t{keys[target] >> dropped_score_bits} << position_bits | (shard.mine.first + rows[i]));
      if (own.size() < 2 * per_target) continue;
      keep_least(own, per_target);
      limits[target] =
          static_cast<int32_t>(own.back() >> position_bits << dropped_score_bits) - 1;  // ties went to earlier rows
    }
  });
  std::vector<int64_t> positions = least_of_groups(comm, std::move(scored), per_target);
  std::erase(positions, -1);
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
