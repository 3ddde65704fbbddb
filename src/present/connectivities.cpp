#include "aitch/atlas.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace aitch {
namespace {

struct WeightedEdge {
  int32_t from, to;
  float weight;
};

/// Weights fall from 1 at the nearest row that is no copy, at the rate that makes them sum to log2 of the list's length
/// with the row itself.
std::vector<float> membership_weights(std::span<const float> distances) {
  constexpr int halvings = 24;
  const auto nearest = std::ranges::upper_bound(distances, 0.0F);
  std::vector<float> weights(distances.size(), 1);
  if (nearest == distances.end()) return weights;
  const double wanted = std::log2(distances.size() + 1);
  float narrow = 1e-3F * *nearest, wide = 4 * distances.back();
  for (int step = 0; step < halvings; ++step) {
    const float width = (narrow + wide) / 2;
    std::ranges::transform(distances, weights.begin(), [&](float distance) {
      return std::max(std::exp(-std::max(distance - *nearest, 0.0F) / width), 1e-12F);
    });
    (std::reduce(weights.begin(), weights.end(), 0.0) > wanted ? wide : narrow) = width;
  }
  return weights;
}

}  // namespace

SparseGraph fuzzy_connectivities(const SparseGraph& distances) {
  std::vector<WeightedEdge> edges;
  edges.reserve(2 * distances.values.size());
  for (int32_t row = 0; row + 1 < std::ssize(distances.offsets); ++row) {
    int64_t entry = distances.offsets[row];
    const auto own = std::span(distances.values).subspan(entry, distances.offsets[row + 1] - entry);
    for (const float weight : membership_weights(own)) {
      const int32_t other = distances.columns[entry++];
      edges.insert(edges.end(), {{row, other, weight}, {other, row, weight}});
    }
  }
  const auto ends = [](const WeightedEdge& edge) { return int64_t{edge.from} << 32 | edge.to; };
  std::ranges::sort(edges, {}, ends);
  SparseGraph graph{std::vector<int64_t>(distances.offsets.size())};
  for (size_t i = 0; i < edges.size(); ++i) {
    if (i > 0 && ends(edges[i - 1]) == ends(edges[i])) {  // the chance that either end holds the other
      const double one = graph.values.back(), other = edges[i].weight;
      graph.values.back() = static_cast<float>(one + other - one * other);
      continue;
    }
    ++graph.offsets[edges[i].from + 1];
    graph.columns.push_back(edges[i].to);
    graph.values.push_back(edges[i].weight);
  }
  std::partial_sum(graph.offsets.begin(), graph.offsets.end(), graph.offsets.begin());
  return graph;
}

}  // namespace aitch
