#pragma once

#include "parallel/records.hpp"
#include "search/task.hpp"

namespace aitch {

/// Where the rows that candidates name are kept: each has an id, and `owners` holds the ids.
struct CandidateStore {
  const Partition& owners;
  const Points& points;
  std::span<const int64_t> positions;  // of `points`
  std::span<const uint32_t> rows;      // the point of each of this rank's ids
};

struct Candidates {
  PointView query;
  int64_t own_position;          // never a neighbour; -1 if there is none
  std::span<const int64_t> ids;  // those of each rank together, and the ranks in order
};

/// Measures each query's candidates and keeps the k nearest. A query travels once to each rank that holds some of its
/// candidates. Nothing is collective: the caller delivers the records between `begin`, `serve` and `finish`.
class Reranker {
 public:
  /// A query by its place in the batch, with its candidates on one rank; and the nearest of those.
  using Requests = Records<int64_t, int64_t, PointView, std::span<const int64_t>>;
  using Replies = Records<int64_t, std::span<const Neighbor>>;

  Reranker(const SearchTask& task, const CandidateStore& store) : task_(task), store_(store) {}

  /// The nearest of the candidates on this rank. `requests` get those on the others.
  NeighborLists begin(std::span<const Candidates> batch, Requests& requests);
  void serve(Requests requests, Replies& replies);
  static void finish(NeighborLists& lists, Replies replies);

  /// The distances taken on this rank.
  size_t measured() const { return measured_; }

 private:
  NeighborLists measure(std::span<const Candidates> held);

  const SearchTask& task_;
  CandidateStore store_;
  size_t measured_ = 0;
};

}  // namespace aitch
