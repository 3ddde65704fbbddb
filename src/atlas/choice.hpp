#pragma once

#include "atlas/settings.hpp"
#include "atlas/split.hpp"

namespace aitch {

struct ClusterChoice {
  std::vector<Split> tried;    // by rising count
  std::vector<double> scores;  // of each, as a share of the chosen one's
  size_t chosen = 0;
  std::vector<size_t> close;                  // the other counts that scored nearly as well
  std::vector<std::vector<int64_t>> typical;  // the chosen clusters' typical_nodes
};

/// Which of `tried` to keep, and every one's score beside its own.
std::pair<size_t, std::vector<double>> choose_split(std::span<const Split> tried, double resolution);

/// Collective. Splits the graph into the clusters that were asked for, or into many numbers of them. `heat` is for
/// usual_most_clusters; more take a further solve.
ClusterChoice choose_clusters(const Context& context, const Graph& graph, HeatCoordinates heat,
                              const AtlasSettings& settings);

}  // namespace aitch
