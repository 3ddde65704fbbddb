#pragma once

#include "stages/knn/tuning.hpp"

namespace aitch {

/// Collective. The bucket exchange for table number `pass`, counted from 1: moves the corpus to the owners of its
/// buckets, sends each query to those that it probes, settles its shortlist, and delivers the neighbours to its home.
/// In a graph the two cargoes are one.
void search_table(SearchTask& task, const Table& table, int64_t pass, const Plan& plan, const WorkModel& costs,
                  Cargo& corpus, Cargo& queries);

}  // namespace aitch
