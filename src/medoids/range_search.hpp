#pragma once

#include "medoids/cluster.hpp"
#include "medoids/medoid_search.hpp"

namespace aitch {

/// Quick searches for many K. They need only a sample, so if that fits a rank's memory, every rank gets a copy and
/// searches for other K. If not, the ranks search for one K together, to the same bits. Everything is collective.
class RangeSearch {
 public:
  /// `search` is that of the whole shard, which has at least `most_clusters` distinct rows.
  RangeSearch(const Context& context, const Shard& shard, MedoidSearch& search, size_t most_clusters, uint64_t key);

  /// How many K are best tried at once.
  size_t width() const { return is_copied_ ? comm_.size() : 1; }

  /// Searches for each K, and estimates its loss and silhouette on a larger sample.
  std::vector<ClusterTrial> try_counts(std::span<const size_t> counts);

 private:
  Communicator& comm_;
  const Shard& shard_;
  MedoidSearch& search_;
  uint64_t key_;
  std::vector<uint32_t> judges_;  // this rank's rows of the larger sample
  bool is_copied_ = false;
  Communicator alone_ = Communicator::self();
  std::optional<QuietContext> team_;  // those who search for one K together
  Shard sample_;                      // whose row numbers are positions in the whole shard
  std::optional<MedoidSearch> sample_search_;
};

}  // namespace aitch
