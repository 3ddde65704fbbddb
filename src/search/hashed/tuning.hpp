#pragma once

#include <memory>

#include "search/hashed/inverted_lists.hpp"
#include "search/truth.hpp"
#include "search/work.hpp"

namespace aitch {

struct Table {
  std::unique_ptr<Router> router;
  InvertedLists lists;
  Partition owners;  // of its ids, once the rows are placed
};

struct Plan {
  size_t probes = 1;        // in each table
  size_t shortlist = 1;     // rows measured for a query in each table
  double rows_scanned = 0;  // by the mean query, in all tables
  double work = 0;          // of the mean query
};

/// Collective. The plan of least work whose recall on `tuning` clears the one asked for by a margin for sampling error,
/// if there is one. It runs no search: a true neighbour is found if its bucket is probed and its gap ranks within the
/// shortlist. The rows are in shard order.
std::optional<Plan> cheapest_plan(const Workload& workload, const Truth& tuning, const EncodedRows& corpus,
                                  const EncodedRows& queries, std::span<const Table> tables, const WorkModel& costs);

}  // namespace aitch
