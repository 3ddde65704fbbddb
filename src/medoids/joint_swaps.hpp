#pragma once

#include "medoids/assigned_sample.hpp"
#include "parallel/shard.hpp"

namespace aitch {

/// Candidates are replicated and priced together, for one allreduce. This gives batches of equal size, in whole
/// vectors.
inline size_t batch_size_for(size_t candidates) {
  constexpr size_t largest = 256;
  return round_up(divide_up(candidates + 1, divide_up(candidates + 1, largest)), 16);
}

/// Collective. Swaps candidates for `medoids` where that lowers the sample's cost, and returns by how much. Swaps are
/// made many at a time, so the collective calls are few however many there are.
int64_t swap_jointly(Communicator& comm, const Shard& shard, AssignedSample& sample, std::span<int64_t> medoids,
                     std::vector<int64_t> candidates);

}  // namespace aitch
