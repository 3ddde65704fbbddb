#pragma once

#include "parallel/shard.hpp"
#include "simplex/metric.hpp"

namespace aitch {

/// Collective. For each cluster, up to `count` bins in which its mean point most exceeds the corpus's, the most first.
/// Denoised means are first taken back to the bins.
std::vector<std::vector<int32_t>> characteristic_bins(Communicator& comm, const Shard& shard, const Metric& metric,
                                                      std::span<const int32_t> clusters, size_t cluster_count,
                                                      size_t count);

}  // namespace aitch
