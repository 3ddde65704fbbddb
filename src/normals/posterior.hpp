#pragma once

#include "kernels/random.hpp"
#include "normals/mixture.hpp"

/// The steps of the blocked Gibbs sampler that need only sums over rows. The weights break a stick at uniform places,
/// which is a truncated Dirichlet process of concentration 1.
namespace aitch {

/// What the rows of one component tell of it.
struct RowSums {
  double rows = 0;
  double squares = 0;  // of their lengths
  std::vector<double> sum;

  void add(const RowSums& other);
};

/// Normal-inverse-gamma: variance ~ InverseGamma(shape, scale), and mean ~ N(0, variance / strength I). The scale and
/// the strength are Exponential(1) in turn, so the data say how wide a component usually is, and how far from the rest.
struct NormalPrior {
  static constexpr double shape = 2;

  double scale = 0.3;
  double strength = 0.3;
};

/// A Metropolis step on the order of the components, which the sticks would otherwise keep for very long.
void swap_neighbors(std::vector<RowSums>& tallies, RandomStream& random);

/// Draws the components in use, then the prior, then the empty components and the weights.
Mixture draw_mixture(std::span<const RowSums> tallies, NormalPrior& prior, RandomStream& random);

/// For warming up, since moves of single rows hardly ever empty a component in many dimensions. Joins the pairs that
/// are more probable as one component than as two, best first and each component once. `overlaps` has a row and a
/// column for each component: minus the log-probability that the rows of the first all chose it over the second.
void merge_redundant(std::vector<RowSums>& tallies, std::span<const double> overlaps, const NormalPrior& prior);

}  // namespace aitch
