#pragma once

#include "aitch/atlas.hpp"
#include "batches/batches.hpp"
#include "index/row_tree.hpp"
#include "table/corpus.hpp"

namespace aitch {

inline constexpr size_t markers_per_cluster = 25;

/// For each cluster on one level of a tree. An only child has none against its siblings.
struct LevelMarkers {
  std::vector<std::vector<Marker>> against_all, against_siblings;
};

/// Collective. Each cluster's best markers, by effect times the part of the level that other rows lack. That part is
/// small for a stop word or a housekeeping gene. The `tree` is of this rank's rows. With `batches`, clusters are
/// compared within those.
/// Markers `of_words` also lose by how many other texts use them at all.
std::vector<LevelMarkers> find_markers(const Context& context, Corpus& corpus, const RowTree& tree,
                                       const Batches* batches, bool of_words);

}  // namespace aitch
