#pragma once

#include "search/exact_index.hpp"
#include "stages/knn/knn.hpp"

namespace aitch {

/// One search in progress: what all its methods share. Answers are kept at each query's *home*, the rank whose shard it
/// is in, wherever the work is done.
class SearchTask {
 public:
  /// A query with this many passes needs no more.
  static constexpr int64_t finished = INT64_MAX;

  SearchTask(const Context& context, Shard& corpus, const Shard* queries, const SearchSettings& settings);

  const Context& context;
  const SearchSettings& settings;
  Shard& corpus;
  const Shard& queries;  // the corpus itself, in a graph
  const bool is_graph;

  /// Rows of this rank that can be nobody's neighbour, and the number of the others on all ranks.
  std::vector<bool> surplus;
  int64_t candidates;

  NeighborLists answers;
  std::vector<int64_t> passes;  // how many tables each query has been through
  double work = 0;              // counted on this rank

  // Collective.

  /// Merges the lists of the queries at `positions` into their answers, and records that they have had `pass` passes.
  void deliver(std::span<const int64_t> positions, const NeighborLists& lists, int64_t pass);

  /// Takes up the answers and passes of a checkpoint, if there is one.
  void resume();
  void save_if_due();
  void save();
};

/// Collective. Past the first k + 1, copies of a row lose every tie, so they are marked as surplus. In a graph they are
/// answered at once. Masses of duplicates then cost a search no more than k + 1 rows do.
void set_duplicates_aside(SearchTask& task);

/// Finds the exact k nearest on one rank. The positions are those that each query passes over, or -1.
using LocalSearch =
    std::function<NeighborLists(const Points& queries, std::span<const int64_t> own_positions, size_t k)>;

/// Keeps a reference to `index`.
LocalSearch search_in(const ExactIndex& index);

/// Collective. The exact k nearest to each of this rank's `queries`, a bounded batch, on all ranks.
NeighborLists search_all_ranks(Communicator& comm, const LocalSearch& search, const Points& queries,
                               std::span<const int64_t> own_positions, size_t k);

/// Collective. Answers the queries `which`, of `points` at the query `positions`, exactly and in batches.
void answer_exactly(SearchTask& task, const ExactIndex& index, const Points& points, std::span<const int64_t> positions,
                    std::span<const uint32_t> which);

}  // namespace aitch
