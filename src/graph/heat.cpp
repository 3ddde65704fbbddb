#include "graph/heat.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

double heat_time(std::span<const double> eigenvalues, size_t clusters) {
  return 1 / (1 - eigenvalues[std::min(clusters, eigenvalues.size()) - 1]);
}

/// What is left of each eigenvector, after heat has spread for `time` more.
std::vector<float> left_after(std::span<const double> eigenvalues, double time) {
  std::vector<float> factors;
  for (const double value : eigenvalues) {
    const double factor = std::exp(-time * (1 - value));
    factors.push_back(factor > 1e-8 ? static_cast<float>(factor) : 0);  // or squares would be slow, denormal numbers
  }
  return factors;
}

}  // namespace

std::vector<float> HeatCoordinates::fading(size_t clusters) const {
  constexpr size_t per_cluster = 2, spare = 10;  // later eigenvectors have all but died away
  return left_after(std::span(eigenvalues).first(std::min(per_cluster * clusters + spare, eigenvalues.size())),
                    heat_time(eigenvalues, clusters) - heat_time(eigenvalues, most_heat_clusters));
}

std::span<const float> HeatCoordinates::of_node(size_t node, std::span<const float> fading,
                                                std::span<float> room) const {
  room = room.first(fading.size());
  std::ranges::transform(fading, coordinates[node].values, room.begin(), std::multiplies());
  kernels::scale_to_length(room);
  return room;
}

Points HeatCoordinates::for_clusters(size_t clusters) const {
  const std::vector<float> factors = fading(clusters);
  Points faded(factors.size(), false);
  faded.values.resize(coordinates.size() * factors.size());
  for (size_t node = 0; node < coordinates.size(); ++node) of_node(node, factors, faded.values_of(node));
  return faded;
}

HeatCoordinates heat_coordinates(const Context& context, const Graph& graph, size_t spare_bytes) {
  Spectrum spectrum = leading_eigenpairs(context, graph, most_heat_clusters * 3 / 2, spare_bytes);
  HeatCoordinates heat{spectrum.values, std::move(spectrum.vectors), spectrum.products};
  const std::vector<float> factors = left_after(heat.eigenvalues, heat_time(heat.eigenvalues, most_heat_clusters));
  for (size_t node = 0; node < heat.coordinates.size(); ++node)
    heat.of_node(node, factors, heat.coordinates.values_of(node));
  return heat;
}

}  // namespace aitch
