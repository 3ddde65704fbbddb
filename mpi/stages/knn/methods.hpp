#pragma once

#include "stages/knn/task.hpp"

/// Each is collective, leaves every query with k neighbours, and takes the corpus's points.
namespace aitch {

/// `cells`, `lsh` or `auto`. Returns false, with the corpus as it was and the reason in the report, if exact search
/// should be used instead.
bool search_by_hashing(SearchTask& task, SearchReport& report);

/// Charikar's sorted orders of permuted bits.
void search_by_bit_orders(SearchTask& task, SearchReport& report);

/// Answers, exactly, the queries whose lists are not yet full. The points at the corpus `positions` may lie on any
/// rank; in a graph they are also the queries.
void fill_short_lists(SearchTask& task, const Points& points, std::span<const int64_t> positions,
                      const std::vector<bool>& left_out);

}  // namespace aitch
