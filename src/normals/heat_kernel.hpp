#pragma once

#include <functional>
#include <optional>

#include "normals/embedding.hpp"

/// Under Fisher's metric, (|d mean|^2 + 2p d sigma^2) / sigma^2, the spherical normals of p dimensions are a hyperbolic
/// space of p + 1.
namespace aitch {

/// Rho, the distance at curvature -1. Fisher's distance is sqrt(2p) times as long.
double hyperbolic_distance(const Component& a, const Component& b);

/// (rho / sinh rho)^(p/2) exp(-rho^2 / 4t): the heat kernel's leading term, scaled to 1 at rho = 0. Exact for p = 2.
double heat_kernel(double rho, size_t dimensions, double time);

/// The mean over an embedding's samples of a function of rho between two points' components.
class PosteriorMean {
 public:
  PosteriorMean(const Embedding& embedding, const std::function<double(double)>& of_rho);

  /// A dense row for each of some embedded `rows`. Swapping a row and a column gives the same bits. It is quickest with
  /// a few hundred rows or more.
  Points between(const Points& rows, Range row_range, const Points& columns, Range column_range) const;

 private:
  std::vector<Points> tables_;  // for each sample, the terms of the mean among its components
};

PosteriorMean mean_heat_kernel(const Embedding& embedding, double time);

/// That kernel or, with no time, Fisher's distance.
PosteriorMean mean_kernel_or_distance(const Embedding& embedding, std::optional<double> time);

}  // namespace aitch
