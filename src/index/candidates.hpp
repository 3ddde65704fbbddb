#pragma once

#include "index/saved_index.hpp"

namespace aitch {

/// For each query, the entries that are worth measuring for its `k` nearest: at least that many, if there are. A
/// query's candidates do not depend on the other queries. `router` is that of the head's plan, or null to scan all
/// entries.
std::vector<std::vector<int64_t>> find_candidates(const IndexHead& head, const CellRouter* router,
                                                  const EntryStore& store, const Points& queries, size_t k);

}  // namespace aitch
