#pragma once

#include "index/saved_index.hpp"
#include "search/copies.hpp"
#include "table/input.hpp"

namespace aitch {

/// Collective. An index of the `distinct` rows of `input`. The caller gives the `head` its two k,
/// outlier_scores, plan and similarity; and `facts` for each of this rank's rows, unless there is no similarity.
Bundle make_index(const Context& context, Input& input, const Metric& metric, const Copies& copies, Shard distinct,
                  std::span<const EntryFacts> facts, IndexHead head, const Step& step);

/// Collective. A bounded sample of each rank's `values`, which are those of the rows at `positions`; ascending.
std::vector<float> sample_outlier_scores(const Context& context, const Partition& positions,
                                         std::span<const float> values);

/// Tells an index's metric, bins and classes from damaged ones.
std::string fingerprint_of(const Metric& metric, const Bins& bins, std::span<const std::string> class_names);

}  // namespace aitch
