#pragma once

#include "search/cell_plan.hpp"
#include "search/settings.hpp"
#include "similarity/similarity.hpp"

namespace aitch {

/// A row's hubness is its mean similarity to this many of the rows most like it.
inline constexpr size_t hubness_neighbors = 10;

/// The atlas's distance, which counts the hubness of both rows against them, so that hubs lose their pull.
inline float hub_corrected(float dissimilarity, float hubness, float other_hubness) {
  return std::max(0.0F, dissimilarity + (hubness + other_hubness) / 2);
}

struct AtlasNeighbors {
  NeighborLists lists;
  std::vector<float> hubness;
  std::optional<CellPlan> plan;
  size_t candidates = 0;  // of each row
  SearchReport report;    // its recall is that of the first k, under the atlas's distance
};

/// Collective. The `length` nearest of each row, of which the first `settings.k` reach the recall. Both are fewer than
/// the rows.
AtlasNeighbors find_atlas_neighbors(const Context& context, SimilarRows& rows, const SearchSettings& settings,
                                    size_t length);

}  // namespace aitch
