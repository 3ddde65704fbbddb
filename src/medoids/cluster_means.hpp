#pragma once

#include "parallel/communicator.hpp"

namespace aitch {

/// Collective. The mean point of each cluster in `wanted`, from integer sums; row `rows[i]` is in `clusters[i]`. Bin b
/// is counted as bin `b % width`, so that a small `width` folds very many sparse bins into few.
Points cluster_means(Communicator& comm, const Points& points, std::span<const uint32_t> rows,
                     std::span<const int32_t> clusters, Range wanted, size_t width);

}  // namespace aitch
