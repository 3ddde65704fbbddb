#pragma once

#include "search/hashed/tuning.hpp"

namespace aitch {

/// Collective. Moves the corpus to the owners of this table's buckets, which it chooses so that these queries load all
/// ranks alike. In a graph the two sets of rows are one.
void place_rows(const Workload& workload, Table& table, const Plan& plan, const WorkModel& costs, EncodedRows& corpus,
                const EncodedRows& queries);

/// Collective. The bucket exchange for table number `pass`, counted from 1, once the rows are placed: sends each query
/// to the buckets that it probes, re-ranks its shortlist, and delivers the neighbours to its home.
void search_table(SearchTask& task, const Table& table, int64_t pass, const Plan& plan, const WorkModel& costs,
                  const EncodedRows& corpus, const EncodedRows& queries);

}  // namespace aitch
