#pragma once

#include "medoids/cost_scale.hpp"
#include "parallel/shard.hpp"

/// Many searches at once, for a few clusters. One search often ends in a local optimum that is a little worse than the
/// best. These share a pool of candidates, whose distances are computed once, and they share each allreduce.
namespace aitch {

/// The size of the sample that judges in the end, and from which the candidates come.
inline constexpr size_t pooled_members = 24000;

/// With more clusters the luck of one search evens out. Means of more bins would cost too much to sum over the ranks.
inline bool suits_pooled_search(size_t clusters, size_t bins) { return clusters <= 32 && bins <= 4096; }

/// How many distinct rows pooled_search would like to start from.
size_t pooled_starting_rows(size_t clusters);

/// Collective. The positions of the best medoids found, as judged by a sample. `starting_rows` are the
/// positions of at least `clusters` distinct rows, in a random order.
std::vector<int64_t> pooled_search(Communicator& comm, const Shard& shard, const CostScale& scale,
                                   std::span<const int64_t> starting_rows, size_t clusters, uint64_t key);

}  // namespace aitch
