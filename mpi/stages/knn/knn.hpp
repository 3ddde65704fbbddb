#pragma once

#include <optional>
#include <string>

#include "runtime/context.hpp"
#include "search/neighbor.hpp"
#include "stages/shard.hpp"

namespace aitch {

inline constexpr size_t max_neighbors = 10000;
inline constexpr size_t max_probes = 8192;

struct SearchSettings {
  size_t k = 10;
  double recall = 0.95;
  std::string method = "auto";  // or exact, cells, lsh, charikar

  // For experts; the search chooses what is not given.
  std::optional<int64_t> cells;
  std::optional<int64_t> bits;
  std::optional<int64_t> tables;
  std::optional<int64_t> probes;
  std::optional<int64_t> shortlist;
  std::optional<int64_t> sketch;
  std::optional<double> epsilon;
};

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

/// These throw InputError as find_neighbors would, for callers that want to know before other work.
void check_search(const SearchSettings& settings, Distance distance);
void check_neighbor_count(size_t k, int64_t rows, bool is_graph);

/// Collective. The k nearest rows of the corpus to each of `queries` or, if that is null, to each of its own rows,
/// that row aside. Takes the corpus apart as it moves rows between ranks, so its points are gone afterwards.
/// Throws InputError if there are too few rows.
SearchResult find_neighbors(const Context& context, Shard& corpus, const Shard* queries,
                            const SearchSettings& settings);

}  // namespace aitch
