#pragma once

#include "parallel/context.hpp"
#include "parallel/shard.hpp"
#include "search/settings.hpp"

namespace aitch {

/// For each of this rank's queries, the rows within a distance, nearest first.
struct Pairs {
  std::vector<int64_t> offsets{0};
  std::vector<Neighbor> neighbors;
  SearchReport report;

  size_t size() const { return offsets.size() - 1; }
  std::span<const Neighbor> operator[](size_t query) const {
    return std::span(neighbors).subspan(offsets[query], offsets[query + 1] - offsets[query]);
  }
};

/// Collective. A null `queries` stands for the corpus's own rows, and then each pair is listed at both of its ends.
/// Refuses, from a sample, a `limit` that would give too many pairs. The corpus keeps its points.
Pairs find_pairs(const Context& context, Shard& corpus, const Shard* queries, double limit, SearchSettings settings);

/// Collective. For each of this rank's rows, the lowest position that a chain of `pairs` joins it to.
std::vector<int64_t> connected_groups(Communicator& comm, const Partition& positions, const Pairs& pairs);

}  // namespace aitch
