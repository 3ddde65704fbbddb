#pragma once

#include "simplex/metric.hpp"
#include "tree/merging.hpp"

namespace aitch {

/// The rows behind a graph's nodes.
struct NodeCounts {
  std::function<Counts(std::span<const int64_t>)> of;  // collective: of some nodes that all ranks name
  const Metric& metric;
  size_t per_row;  // non-zeros, on average
  bool whole;      // numbers, which can be thinned
};

/// The counts of a few random rows of each cluster, on every rank. A graph can be cut even if it is noise; these say
/// whether a cut is real. Only the constructor is collective.
class ClusterSamples {
 public:
  ClusterSamples(const Context& context, const Graph& graph, const NodeCounts& counts, const Groups& clusters);

  /// Between the clusters' pooled shares, which depth does not bias.
  const Distances& distances() const { return distances_; }

  /// Whether the rows of two sets of clusters, together and at one depth, have more structure than noise. Empty if
  /// they are too few to tell.
  std::optional<bool> have_structure(std::span<const int32_t> some, std::span<const int32_t> others,
                                     bool thinly_tied) const;

  bool are_long() const { return counts_.per_row >= 100; }
  /// How many times deeper the rows of `deep` are than those of `shallow`.
  double depth_ratio(int32_t deep, int32_t shallow) const { return depths_[deep] / depths_[shallow]; }
  /// Whether the rows of two clusters mix, once the deeper are thinned to the depth of the others.
  bool differ_only_in_depth(int32_t deep, int32_t shallow) const;

  /// Each cluster c becomes `numbers[c]`.
  void merge(std::span<const int32_t> numbers);

 private:
  /// Up to `most` rows, each cluster by its size as far as its sample goes.
  Counts draw(std::span<const int32_t> clusters, size_t most) const;
  Distances measure_distances() const;
  double size_of(std::span<const int32_t> clusters) const;
  double log_depth(std::span<const int32_t> clusters) const;

  const NodeCounts& counts_;
  uint64_t seed_;
  std::vector<Counts> rows_;  // sparse, and in a random order
  std::vector<int64_t> sizes_;
  std::vector<double> depths_;  // median totals
  Distances distances_;
};

}  // namespace aitch
