#include "present/export/connectivities.hpp"

#include <algorithm>
#include <cmath>

namespace aitch {
namespace {

/// Weights fall from 1 at the nearest row that is no copy, at the rate that makes them sum to log2 of the list's length
/// with the row itself.
struct Membership {
  float nearest = 0, width = 1;

  Membership() = default;
  explicit Membership(std::span<const float> distances) {
    constexpr int halvings = 24;
    const auto first = std::ranges::upper_bound(distances, 0.0F);
    if (first == distances.end()) return;
    nearest = *first;
    const double wanted = std::log2(distances.size() + 1);
    float narrow = 1e-3F * nearest, wide = 4 * distances.back();
    for (int step = 0; step < halvings; ++step) {
      width = (narrow + wide) / 2;
      double sum = 0;
      for (const float distance : distances) sum += weight(distance);
      (sum > wanted ? wide : narrow) = width;
    }
  }

  float weight(float distance) const { return std::max(std::exp(-std::max(distance - nearest, 0.0F) / width), 1e-12F); }
};

struct WeightedEdge {
  int32_t to;
  float weight;
};

/// An edge that both ends list gets the chance that either holds the other.
void append_united(std::span<WeightedEdge> edges, SparseGraph& graph) {
  std::ranges::sort(edges, {}, &WeightedEdge::to);
  for (size_t i = 0; i < edges.size(); ++i) {
    if (i > 0 && edges[i - 1].to == edges[i].to) {
      const double one = graph.values.back(), other = edges[i].weight;
      graph.values.back() = static_cast<float>(one + other - one * other);
      continue;
    }
    graph.columns.push_back(edges[i].to);
    graph.values.push_back(edges[i].weight);
  }
  graph.offsets.push_back(std::ssize(graph.values));
}

}  // namespace

void for_each_band_of_connectivities(int32_t rows, const NeighborScan& scan, size_t most_edges,
                                     const std::function<void(const SparseGraph&)>& visit) {
  std::vector<Membership> memberships(rows);
  std::vector<uint32_t> degrees(rows);
  scan([&](int32_t row, std::span<const int32_t> others, std::span<const float> distances) {
    memberships[row] = Membership(distances);
    degrees[row] += others.size();
    for (const int32_t other : others) ++degrees[other];
  });
  for (int32_t first = 0, end = 0; first < rows; first = end) {
    std::vector<size_t> next;  // where each row's next edge goes
    size_t count = 0;
    for (; end < rows && (end == first || count + degrees[end] <= most_edges); count += degrees[end++])
      next.push_back(count);
    std::vector<WeightedEdge> edges(count);
    const auto in_band = [&](int32_t row) { return row >= first && row < end; };
    scan([&](int32_t row, std::span<const int32_t> others, std::span<const float> distances) {
      for (size_t i = 0; i < others.size(); ++i) {
        if (!in_band(row) && !in_band(others[i])) continue;
        const float weight = memberships[row].weight(distances[i]);
        if (in_band(row)) edges[next[row - first]++] = {others[i], weight};
        if (in_band(others[i])) edges[next[others[i] - first]++] = {row, weight};
      }
    });
    SparseGraph band;
    band.columns.reserve(count);
    band.values.reserve(count);
    for (int32_t row = first; row < end; ++row)
      append_united(std::span(edges).first(next[row - first]).last(degrees[row]), band);
    visit(band);
  }
}

SparseGraph fuzzy_connectivities(const SparseGraph& distances) {
  const auto rows = static_cast<int32_t>(distances.offsets.size() - 1);
  const NeighborScan scan = [&](const auto& take) {
    for (int32_t row = 0; row < rows; ++row) {
      const int64_t first = distances.offsets[row], count = distances.offsets[row + 1] - first;
      take(row, std::span(distances.columns).subspan(first, count), std::span(distances.values).subspan(first, count));
    }
  };
  SparseGraph whole;
  for_each_band_of_connectivities(rows, scan, SIZE_MAX, [&](const SparseGraph& band) { whole = band; });
  return whole;
}

}  // namespace aitch
