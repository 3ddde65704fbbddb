#pragma once

#include "batches/batches.hpp"
#include "table/input.hpp"

namespace aitch {

/// Collective. Adds what an atlas's `summary` says of samples and batches: which of its columns the neighbours follow,
/// the quality of each sample, the clusters that merely follow quality, and each cluster's make-up.
void describe_study(const Context& context, Input& input, const Bundle& graph, std::span<const int32_t> clusters,
                    const Batches* batches, Json& summary);

}  // namespace aitch
