#pragma once

#include "parallel/communicator.hpp"

namespace aitch {

/// Integer sums of each cluster's points, so that taking one out again is exact. Bin b is counted as bin `b % width`,
/// so that a small `width` folds very many sparse bins into few.
class ClusterSums {
 public:
  ClusterSums(size_t clusters, size_t width) : width_(width), sums_(clusters * (width + 1)) {}

  void add(size_t cluster, PointView point) { enter(cluster, point, 1); }
  void remove(size_t cluster, PointView point) { enter(cluster, point, -1); }
  /// Collective.
  Points means(Communicator& comm) const;

 private:
  void enter(size_t cluster, PointView point, int sign);

  size_t width_;
  std::vector<int64_t> sums_;  // each cluster's end in its size
};

/// Collective. The mean point of each cluster in `wanted`; row `rows[i]` is in `clusters[i]`.
Points cluster_means(Communicator& comm, const Points& points, std::span<const uint32_t> rows,
                     std::span<const int32_t> clusters, Range wanted, size_t width);

}  // namespace aitch
