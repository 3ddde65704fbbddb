#pragma once

#include "medoids/cluster.hpp"
#include "table/input.hpp"

namespace aitch {

/// What a result keeps of its medoids, so that new rows can be assigned to them.
struct MedoidRows {
  std::vector<int64_t> rows;  // in the corpus that was clustered
  std::vector<std::string> names;
  Points points;
};

/// Throws InputError unless it has medoids with these bins. Not collective.
MedoidRows read_medoids(const Bundle& reader, size_t point_bins);

/// Collective. Scores and describes the clusters, says that, and commits them with `summary` extended.
Bundle record_assignment(const Context& context, Input& input, const Shard& shard, const Metric& metric,
                         const MedoidRows& medoids, const Assignment& assignment, Json summary, const Step& step);

}  // namespace aitch
