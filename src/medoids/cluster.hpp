#pragma once

#include <string>

#include "aitch/settings.hpp"
#include "parallel/context.hpp"
#include "parallel/shard.hpp"

namespace aitch {

inline const std::vector<std::string> cluster_algorithms{"swap", "alternate"};

/// Rows assigned to medoids. Assignments and distances are of this rank's rows; the rest is the same on all ranks.
struct Assignment {
  std::vector<int32_t> clusters;
  std::vector<float> distances;
  std::vector<int64_t> sizes;
  double loss = 0;        // the mean distance to the medoid
  double silhouette = 0;  // the mean medoid silhouette, medoids left out
  double davies_bouldin = 0;
};

struct ClusterTrial {
  size_t clusters;
  double loss;
  double silhouette;
};

struct Clustering {
  std::vector<int64_t> medoids;  // positions, ascending
  Assignment assignment;
  std::vector<ClusterTrial> curve;     // from a quick search at each K of a range, on a sample
  std::vector<double> restart_losses;  // at the chosen K
  std::vector<std::vector<int64_t>> restart_medoids;
};

/// Throws InputError if there are fewer rows than clusters.
void check_cluster_count(size_t clusters, int64_t rows);

/// Collective. Throws InputError if fewer than `clusters` rows are distinct.
Clustering find_clusters(const Context& context, const Shard& shard, const ClusterSettings& settings);

/// Collective. Assigns every row to the nearest of the replicated `medoids`. `positions` are the medoids' own, if they
/// are rows of this shard.
Assignment assign_to_medoids(Communicator& comm, const Shard& shard, const Points& medoids,
                             std::span<const int64_t> positions = {});

}  // namespace aitch
