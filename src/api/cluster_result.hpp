#pragma once

#include "api/input.hpp"
#include "stages/cluster/cluster.hpp"

namespace aitch {

/// What a result keeps of its medoids, so that new rows can be assigned to them.
struct Medoids {
  std::vector<int64_t> rows;  // in the corpus that was clustered
  std::vector<std::string> names;
  Points points;
};

/// Throws InputError unless `path` is a result of aitch cluster with these bins. Not collective.
Medoids read_medoids(const std::string& path, size_t point_bins);

/// Collective. Scores and describes the clusters, prints that, and writes them with `summary` extended.
void write_assignment(Job& job, Input& input, const Shard& shard, const Metric& metric, const Medoids& medoids,
                      const Assignment& assignment, Json summary, const Identity& identity, const std::string& path);

}  // namespace aitch
