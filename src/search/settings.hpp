#pragma once

#include "aitch/settings.hpp"
#include "core/neighbor.hpp"
#include "kernels/distance.hpp"

namespace aitch {

inline constexpr size_t max_neighbors = 10000;
inline constexpr size_t max_probes = 8192;
inline constexpr size_t max_cells = size_t{1} << 20;
inline constexpr size_t max_table_bits = 20;
inline constexpr size_t max_sketch_axes = 256;
inline const std::vector<std::string> search_methods{"auto", "exact", "cells", "centroids", "lsh", "charikar"};

/// How a search went. Only `balance` depends on the ranks.
struct SearchReport {
  std::string method;
  std::string reason;  // why it is not the method that was asked for, or why auto chose exact search
  std::vector<std::pair<std::string, int64_t>> parameters;
  double recall = 1;  // on a sample that had no part in tuning
  double recall_error = 0;
  int64_t recall_sample = 0;
  double compared_share = 1;  // of the corpus, by the mean query
  double balance = 1;         // the busiest rank's counted work over the mean
};

struct SearchResult {
  NeighborLists neighbors;  // of this rank's queries, as positions in the corpus
  SearchReport report;
};

/// These throw InputError as an Index would, for callers that want to know before other work.
void check_search(const SearchSettings& settings, Distance distance);
void check_neighbor_count(size_t k, int64_t rows, bool is_graph);

}  // namespace aitch
