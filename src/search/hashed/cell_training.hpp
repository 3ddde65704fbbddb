#pragma once

#include <memory>

#include "search/hashed/inverted_lists.hpp"

namespace aitch {

/// Collective. About `cells` centres, by k-means on a sample of their routing codes. The sample stays sharded and
/// its sums are integers. Cells that are near each other get near numbers, so that they land on one rank.
std::unique_ptr<Router> train_cells(const Context& context, const EncodedRows& stored, size_t cells);

}  // namespace aitch
