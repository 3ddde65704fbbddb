#include "tree/pruning.hpp"

#include <cmath>
#include <set>

namespace aitch {
namespace {

constexpr double uneven_depth = 1.5;
constexpr double thin_share = 0.25;  // of the ties that two sides would have if their edges were drawn at random

/// Collective. `test(i)` for each i under `count`.
template <class Test>
std::vector<int64_t> share_tests(Communicator& comm, size_t count, Test test) {
  std::vector<int64_t> outcomes(count);
  for (size_t i = comm.rank(); i < count; i += comm.size()) outcomes[i] = test(i) ? 1 : 0;
  comm.sum_in_place(outcomes);
  return outcomes;
}

}  // namespace

std::vector<int32_t> merge_noise(Communicator& comm, const GroupGraph& clusters, std::span<const int32_t> parents,
                                 const ClusterSamples& samples) {
  const Merges merges = merge_closest(clusters, parents, samples.distances());
  struct Side {
    std::vector<int32_t> clusters;
    int64_t merge = -1;  // that made it
  };
  std::vector<Side> sides(clusters.size());
  for (int32_t cluster = 0; cluster < clusters.size(); ++cluster) sides[cluster].clusters = {cluster};
  std::vector<std::array<Side, 2>> branches;
  for (const Merge& merge : merges) {
    const Side& absorbed =
        branches.emplace_back(std::array{sides[merge.kept], std::exchange(sides[merge.absorbed], {})})[1];
    std::ranges::copy(absorbed.clusters, std::back_inserter(sides[merge.kept].clusters));
    sides[merge.kept].merge = std::ssize(branches) - 1;
  }

  std::vector<bool> is_cut(merges.size());
  for (std::vector<Side> next; !sides.empty(); sides = std::exchange(next, {})) {
    std::erase_if(sides, [](const Side& side) { return side.merge < 0; });
    const std::vector<int64_t> real = share_tests(comm, sides.size(), [&](size_t i) {
      const auto& [some, others] = branches[sides[i].merge];
      const auto& merge = merges[sides[i].merge];
      return samples
          .have_structure(some.clusters, others.clusters, merge.tie * merge.volume < thin_share * merge.volume_product)
          .value_or(false);
    });
    for (size_t i = 0; i < sides.size(); ++i) {
      if (real[i] == 0) continue;
      is_cut[sides[i].merge] = true;
      std::ranges::copy(branches[sides[i].merge], std::back_inserter(next));
    }
  }
  Merges kept;
  for (size_t i = 0; i < merges.size(); ++i) {
    if (!is_cut[i]) kept.push_back(merges[i]);
  }
  return after_merges(clusters.size(), kept);
}

std::vector<int32_t> merge_twins(Communicator& comm, std::span<const int32_t> islands, const ClusterSamples& samples) {
  Distances distances = samples.distances();
  std::set<std::tuple<double, int32_t, int32_t>> nearest;
  for (int32_t cluster = 0; cluster < islands.size() && islands.size() > 1; ++cluster) {
    const std::span<double> line = distances.values_of(cluster);
    line[cluster] = INFINITY;
    const auto other = static_cast<int32_t>(std::ranges::min_element(line) - line.begin());
    nearest.emplace(line[other], std::min(cluster, other), std::max(cluster, other));
  }
  const std::vector pairs(nearest.begin(), nearest.end());
  const std::vector<int64_t> twins = share_tests(comm, pairs.size(), [&](size_t i) {
    auto [distance, deep, shallow] = pairs[i];
    if (samples.depth_ratio(deep, shallow) < 1) std::swap(deep, shallow);
    if (samples.depth_ratio(deep, shallow) > uneven_depth && samples.differ_only_in_depth(deep, shallow)) return true;
    return islands[deep] != islands[shallow] && !samples.are_long() &&
           !samples.have_structure({&deep, 1}, {&shallow, 1}, true).value_or(true);
  });
  std::vector<bool> taken(islands.size());
  Merges merges;
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto [distance, low, high] = pairs[i];
    if (twins[i] == 0 || taken[low] || taken[high]) continue;
    taken[low] = taken[high] = true;
    merges.push_back({low, high});
  }
  return after_merges(islands.size(), merges);
}

}  // namespace aitch
