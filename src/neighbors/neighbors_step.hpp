#pragma once

#include "aitch/result.hpp"
#include "neighbors/index.hpp"
#include "table/input.hpp"

namespace aitch {

/// Collective. The lists of this rank's filled queries, as row numbers of `corpus` for all its queries.
Neighbors to_rows(Communicator& comm, const NeighborLists& lists, const Shard& corpus, const RowLayout& queries);

Json summarize_search(const SearchReport& report, const SearchSettings& settings);

void identify(Identity& identity, const SearchSettings& settings);

/// Collective. Searches `corpus`, which is `input` under `metric`, and says how that went. `queries` is null for the
/// graph of all rows. The corpus gets its points back only if `keep_points`.
Bundle list_neighbors(const Context& context, Input& input, Shard& corpus, bool keep_points, Input* queries,
                      const Metric& metric, const SearchSettings& settings, const Step& step);

/// Collective. The whole job.
Bundle list_neighbors(Store& store, const Histograms& rows, const KnnSettings& settings);

}  // namespace aitch
