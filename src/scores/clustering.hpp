#pragma once

#include <cstdint>
#include <span>

#include "core/buffer.hpp"

namespace aitch {

/// How many rows of one class are in one cluster.
struct Overlap {
  int32_t label;
  int32_t cluster;
  int64_t rows;
};

struct ClusterScores {
  double ari = 0;
  double nmi = 0;     // over the arithmetic mean of the two entropies
  double f_beta = 0;  // over pairs of rows, with beta^2 = pairs in different classes / pairs in the same class
};

/// The distinct pairs that occur, in order. Rows with a negative label or cluster are left out.
std::vector<Overlap> count_overlaps(std::span<const int32_t> labels, std::span<const int32_t> clusters);

/// Adds up repeated pairs, and puts them in order.
std::vector<Overlap> merge_overlaps(std::vector<Overlap> overlaps);

/// Each pair occurs once.
ClusterScores score_overlaps(std::span<const Overlap> overlaps);

}  // namespace aitch
