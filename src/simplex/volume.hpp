#pragma once

#include <span>

#include "kernels/volume_gradient.hpp"

/// The volume element of the metric with exponents `alpha` and weights `lambda`, at a point `x` inside the simplex.
/// These are the definitions, in doubles; learning runs on the kernels of kernels/density.hpp.
namespace aitch {

/// log q(x), where q is the inverse volume element, less a factor that does not depend on x.
double log_inverse_volume(std::span<const double> x, std::span<const double> alpha, std::span<const double> lambda);

/// Of the Gram matrix of F in the basis e_j - e_d. The volume element is the root of the determinant.
double log_gram_determinant(std::span<const double> x, std::span<const double> alpha, std::span<const double> lambda);

VolumeGradient<double> inverse_volume_gradient(std::span<const double> x, std::span<const double> alpha,
                                               std::span<const double> lambda);

}  // namespace aitch
