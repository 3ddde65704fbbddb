#pragma once

#include "aitch/aitch.hpp"
#include "api/input.hpp"
#include "stages/knn/index.hpp"

namespace aitch {

/// Collective. The lists of this rank's filled queries, as row numbers of `corpus` for all its queries.
Neighbors to_rows(Communicator& comm, const NeighborLists& lists, const Shard& corpus, const RowLayout& queries);

Json summarize_search(const SearchReport& report, const SearchSettings& settings);

void identify(Identity& identity, const SearchSettings& settings);

/// Collective. Writes the result of a search in `corpus`, which is `input` under `metric`, to `path`, and prints its
/// summary. `queries` is null for the graph of all rows. The corpus gets its points back only if `keep_points`.
void write_neighbors(Job& job, Input& input, Shard& corpus, bool keep_points, Input* queries, const Metric& metric,
                     const SearchSettings& settings, const Identity& identity, const std::string& path);

}  // namespace aitch
