#pragma once

#include <span>
#include <vector>

/// The volume element of the metric with exponents `alpha` and weights `lambda`, at a point `x` inside the simplex.
/// These are the definitions, in doubles; learning runs on the kernels of kernels/density.hpp.
namespace aitch {

/// log q(x), where q is the inverse volume element, less a factor that does not depend on x.
double log_inverse_volume(std::span<const double> x, std::span<const double> alpha, std::span<const double> lambda);

/// Of the Gram matrix of F in the basis e_j - e_d. The volume element is the root of the determinant.
double log_gram_determinant(std::span<const double> x, std::span<const double> alpha, std::span<const double> lambda);

/// The gradient of log q, or a sum or mean of it over points.
template <class T>
struct VolumeGradient {
  std::vector<T> by_log_lambda;
  std::vector<T> by_alpha;

  explicit VolumeGradient(std::size_t bins = 0) : by_log_lambda(bins), by_alpha(bins) {}
};

VolumeGradient<double> inverse_volume_gradient(std::span<const double> x, std::span<const double> alpha,
                                               std::span<const double> lambda);

}  // namespace aitch
