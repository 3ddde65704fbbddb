#pragma once

#include "cli/input.hpp"
#include "stages/cluster/cluster.hpp"

namespace aitch {

struct ClusterOptions {
  std::string clusters;  // K, or A:B
  std::string algorithm = "swap";
  int64_t restarts = 1;

  void declare(const OptionSet& options);
  void identify(Identity& identity) const;
  /// Throws InputError unless `clusters` is a count or a range.
  ClusterSettings settings() const;
};

/// Collective. Clusters `shard`, which is `input` under `metric`, writes the result to `path`, and prints its summary.
void write_clusters(Job& job, Input& input, const Shard& shard, const Metric& metric, const ClusterOptions& options,
                    const Identity& identity, const std::string& path);

}  // namespace aitch
