#include "graph/heat.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

double heat_time(std::span<const double> eigenvalues, size_t clusters) {
  return 1 / (1 - eigenvalues[std::min(clusters, eigenvalues.size()) - 1]);
}

/// The first `count` coordinates, after heat has spread for `time` more.
Points after_time(const Points& coordinates, std::span<const double> eigenvalues, size_t count, double time) {
  std::vector<float> factors;
  for (const double value : eigenvalues.first(std::min(count, eigenvalues.size()))) {
    const double factor = std::exp(-time * (1 - value));
    factors.push_back(factor > 1e-8 ? static_cast<float>(factor) : 0);  // or squares would be slow, denormal numbers
  }
  Points spread(factors.size(), false);
  spread.values.resize(coordinates.size() * factors.size());
  for (size_t node = 0; node < coordinates.size(); ++node) {
    const std::span<float> row = spread.values_of(node);
    std::ranges::transform(factors, coordinates[node].values, row.begin(), std::multiplies());
    kernels::scale_to_length(row);
  }
  return spread;
}

}  // namespace

Points HeatCoordinates::for_clusters(size_t clusters) const {
  constexpr size_t per_cluster = 2, spare = 10;  // later eigenvectors have all but died away
  return after_time(coordinates, eigenvalues, per_cluster * clusters + spare,
                    heat_time(eigenvalues, clusters) - heat_time(eigenvalues, most_heat_clusters));
}

HeatCoordinates heat_coordinates(const Context& context, const Graph& graph) {
  const Spectrum spectrum = leading_eigenpairs(context, graph, most_heat_clusters * 3 / 2);
  return {spectrum.values,
          after_time(spectrum.vectors, spectrum.values, spectrum.values.size(),
                     heat_time(spectrum.values, most_heat_clusters)),
          spectrum.products};
}

}  // namespace aitch
