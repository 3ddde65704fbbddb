#pragma once

#include "stages/atlas/likeness.hpp"
#include "stages/knn/cell_plan.hpp"
#include "stages/knn/settings.hpp"

namespace aitch {

/// A row's crowding is its mean similarity to this many of the rows most like it.
inline constexpr size_t crowding_neighbors = 10;

/// The atlas's distance, which counts the crowding of both rows against them, so that hubs lose their pull.
inline float hub_corrected(float unlikeness, float crowding, float other_crowding) {
  return std::max(0.0F, unlikeness + (crowding + other_crowding) / 2);
}

struct AtlasNeighbors {
  NeighborLists lists;
  std::vector<float> crowding;
  std::optional<CellPlan> plan;
  size_t candidates = 0;  // of each row
  SearchReport report;    // its recall is that of the first k, under the atlas's distance
};

/// Collective. The `length` nearest of each row, of which the first `settings.k` reach the recall. Both are fewer than
/// the rows.
AtlasNeighbors find_atlas_neighbors(const Context& context, LikenedRows& rows, const SearchSettings& settings,
                                    size_t length);

}  // namespace aitch
