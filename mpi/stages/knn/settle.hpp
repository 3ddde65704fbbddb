#pragma once

#include <functional>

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
  int64_t own_position;    // never a neighbour; -1 if there is none
  std::span<int64_t> ids;  // in any order, which settle may change
};

/// Collective. Measures each query's candidates and keeps the k nearest. A query travels once to each rank that holds
/// some of its candidates. `measured` grows by the distances taken on this rank.
NeighborLists settle(const SearchTask& task, const CandidateStore& store, std::span<const Candidates> batch,
                     size_t& measured);

}  // namespace aitch
