#pragma once

#include "kernels/random.hpp"
#include "simplex/metric.hpp"

namespace aitch {

/// A sample of the rows beside the same sample with each bin shuffled among rows of like totals. Shuffling keeps what
/// sampling depth alone explains, and destroys all else. Both ratios are about 1 for data with no structure.
struct Structure {
  int64_t rows = 0;       // in the sample; 0 if there are too few to tell
  double closeness = 1;   // how much more alike near rows are
  double main_trend = 1;  // how much stronger the leading direction is

  bool dealt = false;    // shuffling would change the lengths of very short rows, so their counts were dealt out anew
  bool repeats = false;  // such rows repeat bins, or pairs of them, as the dealt ones do not

  bool is_absent() const;
};

/// Of up to 1,000 of these filled rows.
Structure test_structure(const Counts& rows, const Metric& metric, uint64_t seed);

/// The same totals, with the counts of all the rows dealt out anew.
Counts dealt_anew(const Counts& counts, RandomStream random);

}  // namespace aitch
