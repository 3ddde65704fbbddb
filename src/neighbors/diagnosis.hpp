#pragma once

#include "core/neighbor.hpp"
#include "parallel/shard.hpp"

namespace aitch {

/// Signs that neighbours reflect noise or sampling depth more than content.
struct GraphDiagnosis {
  int64_t hubs = 0;              // rows in over five times as many lists as the mean row
  double hub_share = 0;          // of all the places in the lists
  double total_correlation = 0;  // between the log totals of a query and of a neighbour
  double total_shift = 0;        // how much larger neighbours' log totals are, in standard deviations
  double total_spread = 0;       // the standard deviation of the queries' log totals

  bool has_hubs() const { return hub_share > 0.25; }
  bool follows_totals() const { return total_spread > 0.4 && (total_correlation > 0.7 || total_shift > 0.75); }
};

/// Collective. The shards' points are not used.
GraphDiagnosis diagnose(Communicator& comm, const NeighborLists& neighbors, const Shard& corpus, const Shard& queries);

}  // namespace aitch
