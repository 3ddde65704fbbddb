#pragma once

#include "atlas/view.hpp"
#include "index/row_tree.hpp"
#include "table/input.hpp"

namespace aitch {

// These are collective.

/// How well the neighbours and clusters agree with the input's labels; null if it has none.
Json score_against_labels(const Context& context, Input& input, const Bundle& graph,
                          std::span<const int32_t> assignments);

/// Gives the input the labels and the metadata that the store's earlier atlas of the same rows was given, unless it has
/// been given others, and marks the columns to `show`.
Step plan_annotations(Store& store, Input& input, bool has_metadata, std::span<const std::string> show);

/// Refuses a bin that the input lacks, and excerpts of what is no text.
ReportWishes wishes_of(const Input& input, const AtlasSettings& settings);

/// Adds the annotations, which keep every row's total and metadata for exports, and the view that the report draws.
/// Adds what the clusters follow to the `findings`.
void annotate_atlas(const Context& context, Input& input, const RowTree& tree, const Metric& metric,
                    const ReportWishes& wishes, const Step& step, Collection& atlas, Json& findings);

}  // namespace aitch
