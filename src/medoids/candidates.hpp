#pragma once

#include <cstring>

#include "medoids/assigned_sample.hpp"
#include "parallel/shard.hpp"

/// Rows worth trying as medoids, as positions. Everything is collective, and gives the same list on every rank.
namespace aitch {

/// This rank's rows of a sample of about `members`; not collective. With one key, a larger sample holds a smaller.
std::vector<uint32_t> sampled_rows(const Shard& shard, size_t members, uint64_t key);

/// Sums the bits of 32-bit values over the ranks, two to a word. No sum may carry.
template <class T>
void sum_halves(Communicator& comm, std::span<T> values) {
  if (comm.size() == 1) return;
  std::vector<int64_t> words(divide_up(values.size(), 2));
  std::memcpy(words.data(), values.data(), values.size_bytes());
  comm.sum_in_place(words);
  std::memcpy(values.data(), words.data(), values.size_bytes());
}

/// As replicate_rows, but dense rows take a single allreduce.
Points replicate_candidates(Communicator& comm, const Shard& shard, std::span<const int64_t> positions);

/// Up to `count` rows with distinct contents, at random; fewer only if the corpus has no more.
std::vector<int64_t> distinct_rows(Communicator& comm, const Shard& shard, std::span<const uint64_t> digests,
                                   size_t count, uint64_t key);

/// The members nearest to their cluster's mean, passing over the ascending positions in `tried`. Place
/// `i * clusters + slot` holds that cluster's i-th, or -1 if it has no more.
std::vector<int64_t> central_rows(Communicator& comm, const Shard& shard, const AssignedSample& sample,
                                  size_t per_cluster, std::span<const int64_t> tried);

/// The `per_target` nearest to each of the replicated `targets`, among each rank's `rows`. A row may come twice.
std::vector<int64_t> rows_nearest_to(Communicator& comm, const Shard& shard, const CostScale& scale,
                                     std::span<const uint32_t> rows, const Points& targets, size_t per_target);

/// About `count` members, drawn in proportion to their squared distance from their medoid, and the very farthest few.
std::vector<int64_t> outlying_rows(Communicator& comm, const Shard& shard, const AssignedSample& sample, size_t count,
                                   uint64_t key);

}  // namespace aitch
