#pragma once

#include "parallel/context.hpp"
#include "parallel/shard.hpp"

namespace aitch {

/// A sample of the rows beside the same sample with each bin shuffled among rows of like totals. Shuffling keeps what
/// sampling depth alone explains, and destroys all else. Both ratios are about 1 for data with no structure.
struct Structure {
  int64_t rows = 0;       // in the sample; 0 if there are too few to tell
  double closeness = 1;   // how much more alike near rows are
  double main_trend = 1;  // how much stronger the leading direction is

  bool is_absent() const;
};

/// Collective. Of unit rows with their totals.
Structure test_structure(const Context& context, const Shard& rows);

}  // namespace aitch
