#pragma once

#include "index/saved_index.hpp"
#include "search/copies.hpp"
#include "table/input.hpp"

namespace aitch {

struct AtlasExtras {
  std::span<const EntryFacts> facts;  // for each of this rank's distinct rows
  const Anchors* anchors = nullptr;
  std::string batch_key;
};

/// Collective. An index of the `distinct` rows of `input`. The caller gives the `head` its two k,
/// outlier_scores, plan and similarity; and an atlas has more to save.
Bundle make_index(const Context& context, Input& input, const Metric& metric, const Copies& copies, Shard distinct,
                  IndexHead head, const Step& step, const AtlasExtras& extras = {});

/// Collective. A bounded sample of each rank's `values`, which are those of the rows at `positions`; ascending.
std::vector<float> sample_outlier_scores(const Context& context, const Partition& positions,
                                         std::span<const float> values);

/// Tells an index's metric, bins and classes from damaged ones.
std::string fingerprint_of(const Metric& metric, const Bins& bins, std::span<const std::string> class_names);

}  // namespace aitch
