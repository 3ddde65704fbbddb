#pragma once

#include "search/task.hpp"

namespace aitch {

/// Some queries with their exact neighbours, the same on every rank.
struct Truth {
  std::vector<int64_t> positions;
  NeighborLists neighbors;
};

/// Two disjoint random samples of the queries: one to tune on, and one on which to measure the outcome.
struct Calibration {
  Truth tuning;
  Truth rivals;  // some of the tuning queries, with runners-up after their k nearest
  Truth checking;

  /// How many exact searches it takes.
  static size_t size(const Workload& workload);
};

/// Collective. Searches with an ExactIndex, unless given a quicker exact `search`.
Calibration calibrate(const Workload& workload, bool with_tuning, const LocalSearch& search = {});

/// Collective. Fills in the report's recall: the share of the answers that are no farther than the true k-th neighbour.
void measure_recall(const SearchTask& task, const Truth& truth, SearchReport& report);

}  // namespace aitch
