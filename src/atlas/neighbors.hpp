#pragma once

#include "search/hashed/cell_plan.hpp"
#include "search/settings.hpp"
#include "similarity/similarity.hpp"

namespace aitch {

struct AtlasNeighbors {
  NeighborLists lists;
  std::vector<float> hubness;
  std::optional<CellPlan> plan;
  size_t candidates = 0;  // of each row
  SearchReport report;    // its recall is that of the first k, under the atlas's distance
};

/// Collective. The `length` nearest of each row, of which the first `settings.k` reach the recall. Both are fewer than
/// the rows.
/// Short vectors `of_texts` vary in hubness as sparse rows do.
AtlasNeighbors find_atlas_neighbors(const Context& context, SimilarRows& rows, const SearchSettings& settings,
                                    size_t length, bool of_texts = false);

}  // namespace aitch
