#include <map>

#include "medoids/cluster.hpp"
#include "parallel/exact_sums.hpp"
#include "search/exact_index.hpp"

namespace aitch {
namespace {

/// The mean, over the clusters that have rows, of the worst ratio of two clusters' spreads to their medoids' distance.
double davies_bouldin(Communicator& comm, Distance kind, const Points& medoids, std::span<const double> distance_sums,
                      std::span<const int64_t> sizes) {
  const auto spread = [&](size_t cluster) { return distance_sums[cluster] / static_cast<double>(sizes[cluster]); };
  const Range mine = comm.share(static_cast<int64_t>(medoids.size()));
  std::vector<double> worst;
  for (size_t one = mine.first; one < mine.end; ++one) {
    if (sizes[one] == 0) continue;
    worst.push_back(0);
    for (size_t other = 0; other < medoids.size(); ++other) {
      const double apart = distance(kind, medoids[one], medoids[other], medoids.bins);
      if (sizes[other] > 0 && apart > 0) worst.back() = std::max(worst.back(), (spread(one) + spread(other)) / apart);
    }
  }
  worst = comm.concatenate(worst);
  double total = 0;
  for (const double ratio : worst) total += ratio;
  return total / static_cast<double>(worst.size());
}

}  // namespace

Assignment assign_to_medoids(Communicator& comm, const Shard& shard, const Points& medoids,
                             std::span<const int64_t> positions) {
  constexpr size_t block_rows = 1 << 14;
  const size_t clusters = medoids.size(), rows = shard.points.size();
  std::map<int64_t, int32_t> own_clusters;
  for (size_t cluster = 0; cluster < positions.size(); ++cluster)
    own_clusters[positions[cluster]] = static_cast<int32_t>(cluster);

  ExactIndex index(shard.distance, medoids);
  index.keep_panels();
  Assignment result{{}, {}, std::vector<int64_t>(clusters)};
  ExactSums sums(clusters + 2);  // each cluster's distances; then the rows that are not medoids, and their silhouettes
  for (size_t first = 0; first < rows; first += block_rows) {
    const NeighborLists two =
        index.search(shard.points, batch_at(first, block_rows, rows), std::min<size_t>(2, clusters));
    for (size_t i = 0; i < two.size(); ++i) {
      const auto own = own_clusters.find(shard.mine.first + static_cast<int64_t>(first + i));
      const double near = two[i].front().distance, far = two[i].back().distance;
      const auto cluster = own == own_clusters.end() ? static_cast<int32_t>(two[i][0].position) : own->second;
      if (own == own_clusters.end()) sums.add(std::array{1.0, far > 0 ? 1 - near / far : 0}, clusters);
      result.clusters.push_back(cluster);
      result.distances.push_back(two[i][0].distance);
      ++result.sizes[cluster];
      sums.add(cluster, near);
    }
  }
  comm.sum_in_place(result.sizes);
  const std::vector<double> totals = sums.totals(comm);
  for (size_t cluster = 0; cluster < clusters; ++cluster)
    result.loss += totals[cluster] / static_cast<double>(shard.total());
  result.silhouette = totals[clusters + 1] / std::max(totals[clusters], 1.0);
  result.davies_bouldin = davies_bouldin(comm, shard.distance, medoids, totals, result.sizes);
  return result;
}

}  // namespace aitch
