#pragma once

#include "aitch/contrast.hpp"
#include "contrast/observations.hpp"

namespace aitch {

struct Permanova {
  std::vector<OverallTerm> terms;  // the blocks, the adjustments, what is tested, and the residual
  double least_p = 0;              // that the design allows
  /// Each level's mean chord from its own centre, and the p of their differences (Anderson, 2006).
  std::vector<double> spreads;
  double p_of_spreads = 1;
};

/// Collective. PERMANOVA (Anderson, 2001) on the chords between the points. Those are Euclidean, so every sum of
/// squares is a sum over the bins, and no matrix of distances is needed. The terms are taken in order, with the tested
/// one last; what the others leave of it is permuted within the blocks.
Permanova run_permanova(const Context& context, const Design& design, const ObservationPoints& points,
                        int64_t permutations);

}  // namespace aitch
