#pragma once

#include "parallel/records.hpp"
#include "search/duplicates.hpp"
#include "search/exact_index.hpp"
#include "search/settings.hpp"

namespace aitch {

/// Which queries are to be searched for in which corpus, and how.
struct Workload {
  const Context& context;
  const SearchSettings& settings;
  const Shard& corpus;
  const Shard& queries;  // the corpus itself, in a graph
  bool is_graph;

  /// Rows of this rank that can be nobody's neighbour, and the number of the others on all ranks.
  const std::vector<bool>& surplus;
  int64_t candidates;
};

/// One search in progress: what all its methods share. Answers are kept at each query's *home*, the rank whose shard it
/// is in, wherever the work is done.
class SearchTask : public Workload {
 public:
  /// A query with this many passes needs no more.
  static constexpr int64_t finished = INT64_MAX;

  /// In a graph, surplus duplicates are answered at once.
  SearchTask(const Workload& workload, const Duplicates& duplicates);

  NeighborLists answers;
  std::vector<int64_t> passes;  // how many tables each query has been through
  double work = 0;              // counted on this rank

  /// For an exact search that resumes a hashed one, as it may where the tuning rounds in another way.
  void forget_inexact_answers();

  // Collective.

  /// Merges the lists of the queries at `positions` into their answers, and records that they have had `pass` passes.
  void deliver(std::span<const int64_t> positions, const NeighborLists& lists, int64_t pass);

  /// Takes up the answers and passes of a checkpoint, if there is one.
  bool resume();
  void save_if_due();
  void save();

 private:
  Records<int64_t, std::span<const Neighbor>> homeward_;
};

/// Finds the exact k nearest on one rank. The positions are those that each query passes over, or -1.
using LocalSearch =
    std::function<NeighborLists(const Points& queries, std::span<const int64_t> own_positions, size_t k)>;

/// Keeps a reference to `index`.
LocalSearch search_in(const ExactIndex& index);

/// Collective. The exact k nearest to each of this rank's `queries`, a bounded batch, on all ranks.
NeighborLists search_all_ranks(Communicator& comm, const LocalSearch& search, const Points& queries,
                               std::span<const int64_t> own_positions, size_t k);

/// Collective. Answers, exactly, the queries whose lists are not yet full. The points at the corpus `positions` may lie
/// on any rank; in a graph they are also the queries.
void fill_short_lists(SearchTask& task, const Points& points, std::span<const int64_t> positions,
                      const std::vector<bool>& left_out);

}  // namespace aitch
