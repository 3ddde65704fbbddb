#pragma once

#include "core/neighbor.hpp"
#include "parallel/context.hpp"
#include "parallel/shard.hpp"

namespace aitch {

struct PairProspects {
  bool quick = false;       // compare_all_pairs keeps no checkpoint, so it must be soon over
  bool beats_hash = false;  // it is likely to be less work than even an Index whose hash works well
};

/// Collective.
PairProspects prospects_of_all_pairs(const Context& context, const Shard& corpus, size_t k);

/// Collective. The graph of points of length 1 or less, by the gaps of their codes alone. Each pair is compared once,
/// for both of its ends. The lists are in no order, and hold squared chords, which are within about 3e-5.
NeighborLists compare_all_pairs(const Context& context, const Shard& corpus, size_t k);

}  // namespace aitch
