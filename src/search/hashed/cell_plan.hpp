#pragma once

#include "search/hashed/cell_router.hpp"
#include "search/hashed/sketching.hpp"

namespace aitch {

/// All that a tuned search in cells has learned, without its rows. It is the same on every rank.
struct CellPlan {
  Encoder encoder;
  CellCentres centres;
  size_t probes = 1;
  size_t shortlist = 1;
};

}  // namespace aitch
