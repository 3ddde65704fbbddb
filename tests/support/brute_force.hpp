#pragma once

#include <algorithm>

#include "core/neighbor.hpp"
#include "kernels/distance.hpp"

namespace aitch::testing_support {

/// The k nearest points to every query, row after row, by sorting all the distances.
inline std::vector<Neighbor> brute_force(Distance kind, const Points& points, const Points& queries, size_t k,
                                         bool is_graph) {
  std::vector<Neighbor> nearest;
  for (size_t query = 0; query < queries.size(); ++query) {
    std::vector<Neighbor> all;
    for (size_t row = 0; row < points.size(); ++row) {
      if (!is_graph || row != query) all.emplace_back(distance(kind, queries[query], points[row], points.bins), row);
    }
    std::partial_sort(all.begin(), all.begin() + k, all.end());
    nearest.insert(nearest.end(), all.begin(), all.begin() + k);
  }
  return nearest;
}

/// The share of `found` that is no farther than its query's true k-th neighbour.
inline double recall_of(std::span<const Neighbor> found, std::span<const Neighbor> truth, size_t k) {
  double hits = 0;
  for (size_t i = 0; i < found.size(); ++i) hits += found[i].distance <= truth[i / k * k + k - 1].distance ? 1 : 0;
  return hits / static_cast<double>(found.size());
}

}  // namespace aitch::testing_support
