#pragma once

#include "similarity/similarity.hpp"

namespace aitch {

/// How well a row's neighbours in one half of the bins foretell its other half, when short vectors choose them and when
/// whole rows do: the mean similarity, in that other half, beyond that of any two rows.
struct ShortVectorTrial {
  double by_short_vectors = 0, by_whole_rows = 0;
};

/// Collective. The first `queries` of the replicated sparse unit `rows`, which the axes must not have been fitted to,
/// choose their neighbours among all of those.
ShortVectorTrial hold_trial(Communicator& comm, const Similarity& similarity, const Points& rows, size_t queries);

}  // namespace aitch
