#include "tree/placing.hpp"

#include <cmath>
#include <set>

#include "medoids/cluster_means.hpp"

namespace aitch {
namespace {

struct Box {
  std::array<double, 2> low, size;
};

/// Cuts the box as the `merges`, from the last, cut the clusters. Areas follow the roots of the sizes, which leaves
/// small clusters room.
std::vector<Box> tree_map(Box whole, const Merges& merges, std::span<const int64_t> sizes) {
  std::vector<double> areas(sizes.size());
  std::ranges::transform(sizes, areas.begin(), [](int64_t size) { return std::sqrt(static_cast<double>(size)); });
  for (const Merge& merge : merges) areas[merge.kept] += areas[merge.absorbed];
  std::vector<Box> boxes(sizes.size(), whole);
  for (auto merge = merges.rbegin(); merge != merges.rend(); ++merge) {
    Box &kept = boxes[merge->kept], &other = boxes[merge->absorbed] = kept;
    const size_t axis = kept.size[1] > kept.size[0] ? 1 : 0;
    other.size[axis] *= areas[merge->absorbed] / areas[merge->kept];
    kept.size[axis] -= other.size[axis];
    other.low[axis] += kept.size[axis];
    areas[merge->kept] -= areas[merge->absorbed];
  }
  return boxes;
}

}  // namespace

void place_islands(Communicator& comm, const NaturalClusters& natural, std::span<kernels::Place> places) {
  constexpr double side = 20;  // about that of a finished map
  const std::vector<int32_t>& island_of = natural.island_of_cluster;
  if (std::set(island_of.begin(), island_of.end()).size() < 3) return;
  std::vector<int64_t> sizes(natural.clusters.count);
  for (const int32_t cluster : natural.clusters.of_node) ++sizes[cluster];
  comm.sum_in_place(sizes);
  Distances distances = natural.distances;
  for (size_t i = 0; i < distances.values.size(); ++i) {  // an island stays in one branch
    if (island_of[i / sizes.size()] == island_of[i % sizes.size()]) distances.values[i] = 0;
  }
  const std::vector<Box> boxes = tree_map({{-side / 2, -side / 2}, {side, side}}, merge_by_distance(distances), sizes);

  Points before(2, false);
  std::vector<int32_t> islands;
  for (size_t node = 0; node < places.size(); ++node) {
    before.values.insert(before.values.end(), {places[node].x, places[node].y});
    islands.push_back(island_of[natural.clusters.of_node[node]]);
  }
  const size_t count = natural.islands.count;
  Points shifts =
      cluster_means(comm, before, numbers_in({0, std::ssize(places)}), islands, {0, static_cast<int64_t>(count)}, 2);
  std::vector<double> areas(count);
  for (size_t cluster = 0; cluster < boxes.size(); ++cluster)
    areas[island_of[cluster]] += boxes[cluster].size[0] * boxes[cluster].size[1];
  for (size_t cluster = 0; cluster < boxes.size(); ++cluster) {
    const auto& [low, size] = boxes[cluster];
    for (size_t axis = 0; axis < 2; ++axis)
      shifts.values_of(island_of[cluster])[axis] -=
          static_cast<float>((low[axis] + size[axis] / 2) * size[0] * size[1] / areas[island_of[cluster]]);
  }
  for (size_t node = 0; node < places.size(); ++node) {
    places[node].x -= shifts[islands[node]].values[0];
    places[node].y -= shifts[islands[node]].values[1];
  }
}

}  // namespace aitch
