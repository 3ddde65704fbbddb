#pragma once

#include "tree/samples.hpp"

/// Undoes the cuts that the counts do not bear out. Both functions are collective, as the ranks share the tests, and
/// give each cluster's new number.
namespace aitch {

/// Goes down a tree of the clusters of each of the `parents`, and makes one cluster of any branch that is only noise.
std::vector<int32_t> merge_noise(Communicator& comm, const GroupGraph& clusters, std::span<const int32_t> parents,
                                 const ClusterSamples& samples);

/// Merges a cluster with the one most like it, if only depth parts them; or if they are `islands` of
/// short rows, and only chance does. It takes a cluster into one merge at most.
std::vector<int32_t> merge_twins(Communicator& comm, std::span<const int32_t> islands, const ClusterSamples& samples);

}  // namespace aitch
