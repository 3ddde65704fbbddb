#pragma once

#include "api/input.hpp"
#include "stages/cluster/cluster.hpp"

namespace aitch {

void identify(Identity& identity, const ClusterSettings& settings);

/// Collective. Clusters `shard`, which is `input` under `metric`, writes the result to `path`, and prints its summary.
void write_clusters(Job& job, Input& input, const Shard& shard, const Metric& metric, const ClusterSettings& settings,
                    const Identity& identity, const std::string& path);

}  // namespace aitch
