#include "index/landmarks.hpp"

#include <cmath>

#include <fmt/core.h>

#include "index/row_tree.hpp"

namespace aitch {
namespace {

/// The nearest come first.
Landmark place_among(std::span<const Landmark> nearest) {
  if (nearest[0].distance == 0) return nearest[0];
  const auto weight_of = [&](size_t place) { return static_cast<float>(nearest.size() - place); };
  const auto ties_to = [&](const Landmark& one) {
    float ties = 0;
    for (size_t i = 0; i < nearest.size(); ++i) ties += nearest[i].cluster == one.cluster ? weight_of(i) : 0;
    return ties;
  };
  // Steps towards the median of that cluster's rows, since their mean could fall in the gap between two islands.
  constexpr int median_steps = 8;
  constexpr float near_enough = 0.1F;
  Landmark place = *std::ranges::max_element(nearest, {}, ties_to);
  for (int step = 0; step < median_steps; ++step) {
    float x = 0, y = 0, total = 0;
    for (size_t i = 0; i < nearest.size(); ++i) {
      if (nearest[i].cluster != place.cluster) continue;
      const float pull =
          weight_of(i) * weight_of(i) / (near_enough + std::hypot(nearest[i].x - place.x, nearest[i].y - place.y));
      x += pull * nearest[i].x;
      y += pull * nearest[i].y;
      total += pull;
    }
    place.x = x / total;
    place.y = y / total;
  }
  return place;
}

}  // namespace

AtlasLandmarks::AtlasLandmarks(const Bundle& clusters, const Bundle& map, const Identity& of_index) {
  const auto open = [&](const Bundle& reader, const char* dataset, std::optional<RawDataset>& opened) {
    const Identity identity(reader.text_attribute("identity"));
    const std::string difference =
        Identity(identity).erase("--clusters").erase("--resolution").difference_from(of_index);
    if (!difference.empty()) {
      throw InputError(
          fmt::format("{} is not of the same atlas as its index ({}); run the atlas again", reader.name(), difference));
    }
    opened.emplace(reader, dataset);
    if (&opened != &levels_) identities += identity.text();
  };
  open(clusters, "assignments", clusters_);
  open(map, "X", places_);
  paths_ = RowTree(clusters, {}).paths();
  open(clusters, paths_.size() > 1 ? "levels" : "assignments", levels_);
}

Landmark AtlasLandmarks::place(const Answer& answer) const {
  std::vector<Landmark> nearest;
  for (const Neighbor& row : answer.entries) {
    int32_t cluster = 0;
    std::array<float, 2> place{};
    clusters_->read(row.position, std::span(&cluster, 1));
    places_->read<float>(row.position, place);
    nearest.push_back({row.distance, cluster, place[0], place[1]});
  }
  return place_among(nearest);
}

std::string AtlasLandmarks::path(const Answer& answer, int32_t cluster) const {
  std::vector<Landmark> nearest;
  std::vector<int32_t> levels(paths_.size());
  for (const Neighbor& row : answer.entries) {
    int32_t theirs = 0;
    clusters_->read(row.position, std::span(&theirs, 1));
    levels_->read<int32_t>(row.position, levels);
    if (theirs == cluster) nearest.push_back({row.distance, levels.back(), 0, 0});
  }
  return paths_.back().at(place_among(nearest).cluster);
}

}  // namespace aitch
