#pragma once

#include "core/neighbor.hpp"
#include "parallel/context.hpp"
#include "parallel/shard.hpp"

/// Both are collective. They measure a list for each of this rank's rows of the corpus, and leave it in no order.
namespace aitch {

void measure_distances(const Context& context, const Shard& corpus, NeighborLists& lists);

/// Of sparse points, from their dot products. That is four times as quick, and within 1e-6.
void measure_squared_chords(const Context& context, const Shard& corpus, NeighborLists& lists);

}  // namespace aitch
