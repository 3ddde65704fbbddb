#include "scores/scoring.hpp"

#include <cmath>

#include "parallel/exact_sums.hpp"
#include "scores/vote.hpp"

namespace aitch {

Estimate estimate_mean(Communicator& comm, std::span<const double> values) {
  ExactSums sums(3);
  for (const double value : values) sums.add(std::array{1.0, value, value * value});
  const std::vector<double> totals = sums.totals(comm);
  const double count = totals[0];
  if (count == 0) return {};
  const double mean = totals[1] / count;
  const double variance = count > 1 ? std::max(0.0, totals[2] - count * mean * mean) / (count - 1) : 0;
  return {mean, std::sqrt(variance / count), static_cast<int64_t>(count)};
}

std::vector<int64_t> neighbor_labels(Communicator& comm, const NeighborLists& neighbors, size_t count,
                                     const Partition& corpus_positions, std::span<const int32_t> corpus_labels) {
  std::vector<int64_t> positions;
  positions.reserve(neighbors.size() * count);
  for (size_t query = 0; query < neighbors.size(); ++query) {
    for (const Neighbor neighbor : neighbors[query].first(count)) positions.push_back(neighbor.position);
  }
  return look_up(comm, corpus_positions, std::vector<int64_t>(corpus_labels.begin(), corpus_labels.end()), positions);
}

std::vector<double> vote_outcomes(Communicator& comm, const NeighborLists& neighbors, const Partition& corpus_positions,
                                  std::span<const int32_t> corpus_labels, std::span<const int32_t> query_labels) {
  const size_t voters = std::min(neighbors.k(), scoring_neighbors);
  const std::vector<int64_t> labels = neighbor_labels(comm, neighbors, voters, corpus_positions, corpus_labels);
  std::vector<double> outcomes;
  for (size_t query = 0; query < query_labels.size(); ++query) {
    if (query_labels[query] < 0) continue;
    outcomes.push_back(majority_label(std::span(labels).subspan(query * voters, voters)) == query_labels[query] ? 1
                                                                                                                : 0);
  }
  return outcomes;
}

ClusterScores score_clusters(Communicator& comm, std::span<const int32_t> labels, std::span<const int32_t> clusters) {
  return score_overlaps(merge_overlaps(comm.concatenate(count_overlaps(labels, clusters))));
}

}  // namespace aitch
