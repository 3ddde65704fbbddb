#pragma once

#include "batches/correction.hpp"
#include "table/input.hpp"
#include "tree/samples.hpp"

/// What a graph keeps of the correction of its batches. Everything is collective.
namespace aitch {

/// Adds /batch_names and /batch_factors, and returns the summary.
Json record_correction(BundleWriter& writer, const Input& input, const Batches& batches, const Correction& correction);

/// Makes `counts` read as the `graph` saw them. `rows_of(nodes)` gives their rows.
void correct_counts(const Context& context, const Corpus& corpus, const Batches& batches, const Bundle& graph,
                    std::function<std::vector<int64_t>(std::span<const int64_t>)> rows_of, NodeCounts& counts);

}  // namespace aitch
