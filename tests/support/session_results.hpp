#pragma once

#include <bit>

#include "aitch/aitch.hpp"
#include "support/histograms.hpp"

namespace aitch::testing_support {

inline constexpr int64_t session_empty_row = 17;

/// Enough rows to learn from, of which one is empty.
inline Counts session_rows(bool sparse) {
  Counts counts = random_histograms({.rows = 600, .bins = 12, .depth = 60});
  std::ranges::fill(counts.values_of(session_empty_row), 0);
  return counts.with_layout(sparse);
}

inline Histograms histograms_of(const Counts& counts) {
  return counts.sparse ? Histograms::sparse(counts.values, counts.indices, counts.offsets, counts.bins)
                       : Histograms::dense(counts.values, counts.bins);
}

/// What a session makes of its rows. Distances are kept as bits, so that NaN equals itself.
struct SessionResults {
  std::vector<float> point;  // of one row, under the learned model
  std::vector<int64_t> medoids, neighbors, query_neighbors;
  std::vector<int32_t> assignments, distance_bits;

  bool operator==(const SessionResults&) const = default;
};

inline SessionResults session_results(Session session, const Histograms& rows) {
  const Model model = session.learn(rows, {.select = "none", .steps = 5});
  NeighborIndex index = session.index(rows, model, {.k = 3, .search = "cells"});
  const Neighbors graph = index.search();
  const Clusters clusters = session.cluster(rows, model, {.clusters = 4});
  SessionResults results{model.map(std::vector<double>(model.bins(), 1)), clusters.medoids, graph.indices,
                         index.search(rows).indices, clusters.assignments};
  for (const float distance : graph.distances) results.distance_bits.push_back(std::bit_cast<int32_t>(distance));
  return results;
}

}  // namespace aitch::testing_support
