#pragma once

#include "core/json_fwd.hpp"
#include "index/row_tree.hpp"
#include "table/input.hpp"

namespace aitch {

/// What the user has asked the report to hold.
struct ReportWishes {
  std::vector<int64_t> bins;
  bool excerpts = false;
};

/// This rank's rows of a finished atlas.
struct AtlasRows {
  const RowTree& tree;
  std::span<const int32_t> clusters;  // -1 for an empty row
  std::vector<float> places;          // x and y
  std::vector<int32_t> alternatives;  // a cluster for each number of clusters that was tried
  std::span<const RowColumn> quality;
  std::vector<int64_t> ranked_markers;  // the first of every cluster in the tree, then the second, and so on
  const Metric& metric;
  const ReportWishes& wishes;
};

/// Collective. Describes an atlas for its readers, from the "clusters" and "markers" of its `summary`. It adds "totals"
/// and "metadata" to the summary, which say what the clusters follow, and fills `view` with what the report draws: a
/// sample of the map in all its colourings, the dot plot, and the clusters against metadata. Both are bounded, and the
/// same on any ranks.
void describe_atlas(const Context& context, Input& input, const AtlasRows& rows, Json& summary, Json& view);

}  // namespace aitch
