#pragma once

#include "core/neighbor.hpp"
#include "parallel/shard.hpp"
#include "scores/clustering.hpp"

/// Scores against labels. Everything is collective; labels are those of this rank's filled rows, -1 where unknown.
namespace aitch {

struct Estimate {
  double mean = 0;
  double error = 0;  // standard error
  int64_t count = 0;
};

/// Of each rank's values, which are below 2^20 in size.
Estimate estimate_mean(Communicator& comm, std::span<const double> values);

/// For each of this rank's queries, the labels of its first `count` neighbours, row by row.
std::vector<int64_t> neighbor_labels(Communicator& comm, const NeighborLists& neighbors, size_t count,
                                     const Partition& corpus_positions, std::span<const int32_t> corpus_labels);

/// For each labelled query in turn, 1 if the vote of its nearest seven neighbours gives its label, and else 0.
std::vector<double> vote_outcomes(Communicator& comm, const NeighborLists& neighbors, const Partition& corpus_positions,
                                  std::span<const int32_t> corpus_labels, std::span<const int32_t> query_labels);

ClusterScores score_clusters(Communicator& comm, std::span<const int32_t> labels, std::span<const int32_t> clusters);

}  // namespace aitch
