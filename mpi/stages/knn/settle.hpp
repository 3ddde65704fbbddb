#pragma once

#include "stages/knn/task.hpp"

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
/// candidates. Nothing is collective: the caller exchanges the messages between `begin`, `serve` and `finish`.
class Settler {
 public:
  Settler(const SearchTask& task, const CandidateStore& store) : task_(task), store_(store) {}

  /// The nearest of the candidates on this rank. `requests` get those on the others.
  NeighborLists begin(std::span<const Candidates> batch, std::vector<Message>& requests);
  std::vector<Message> serve(std::vector<Message> requests);
  static void finish(NeighborLists& lists, std::vector<Message> replies);

  /// The distances taken on this rank.
  size_t measured() const { return measured_; }

 private:
  NeighborLists measure(std::span<const Candidates> held);

  const SearchTask& task_;
  CandidateStore store_;
  size_t measured_ = 0;
};

}  // namespace aitch
