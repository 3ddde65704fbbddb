#pragma once

#include "stages/corpus.hpp"

namespace aitch {

inline constexpr size_t markers_per_cluster = 25;

/// A bin that is higher in a cluster than in the other rows. Its level in a row is the root of its share of that row.
struct Marker {
  int64_t bin = -1;
  float effect = NAN;                           // Cohen's d of the level, with the two groups' variances averaged
  float rows_inside = NAN, rows_outside = NAN;  // the shares of rows that hold the bin
  float mean_inside = NAN, mean_outside = NAN;  // its mean share of a row
};

/// Collective. Each cluster's best markers, by effect times the part of the level that other rows lack. That part is
/// small for a stop word or a housekeeping gene. `clusters` has one for each of this rank's rows, and -1 if it is
/// empty.
std::vector<std::vector<Marker>> find_markers(const Context& context, Corpus& corpus, std::span<const int32_t> clusters,
                                              size_t count);

}  // namespace aitch
