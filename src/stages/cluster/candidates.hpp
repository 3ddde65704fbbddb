#pragma once

#include "cluster/assigned_sample.hpp"
#include "stages/shard.hpp"

/// Rows worth trying as medoids, as positions. Everything is collective, and gives the same list on every rank.
namespace aitch {

/// Up to `count` rows with distinct contents, at random; fewer only if the corpus has no more.
std::vector<int64_t> distinct_rows(Communicator& comm, const Shard& shard, std::span<const uint64_t> digests,
                                   size_t count, uint64_t key);

/// The members nearest to their cluster's mean, passing over the ascending positions in `tried`. Place
/// `i * clusters + slot` holds that cluster's i-th, or -1 if it has no more.
std::vector<int64_t> central_rows(Communicator& comm, const Shard& shard, const AssignedSample& sample,
                                  size_t per_cluster, std::span<const int64_t> tried);

/// About `count` members, drawn in proportion to their squared distance from their medoid, and the very farthest few.
std::vector<int64_t> outlying_rows(Communicator& comm, const Shard& shard, const AssignedSample& sample, size_t count,
                                   uint64_t key);

}  // namespace aitch
