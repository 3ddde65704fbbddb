#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/volume_gradient.hpp"

/// The density q of simplex/volume.hpp and the draws of its samplers, in floats, a vector of bins at a time.
namespace aitch::kernels {

/// The parameters of q, one a bin. lambda need not sum to 1.
struct Density {
  std::vector<float> alpha;
  std::vector<float> inverse_alpha;
  std::vector<float> log_lambda;
  float largest_alpha = 0;

  Density(std::span<const double> log_lambda, std::span<const double> log_alpha);
  std::size_t bins() const { return alpha.size(); }
};

/// A point of the simplex, and what q makes of it.
struct WeighedPoint {
  std::vector<float> log_x;
  std::vector<float> x;
  std::vector<float> mass;  // lambda x^alpha over its largest entry, so that G = mass / total_mass
  float total_mass = 0;
  double log_s = 0;
  double over_alpha = 0;  // the sum of x / alpha

  explicit WeighedPoint(std::size_t bins) : log_x(bins), x(bins), mass(bins) {}
};

/// Shifts `point.log_x`, which is finite, so that x sums to 1, and fills in the rest.
void weigh(const Density& density, WeighedPoint& point);

/// Adds the gradient of log q at a point that is closed already.
void add_gradient(const Density& density, std::span<const float> x, std::span<const float> log_x, WeighedPoint& scratch,
                  VolumeGradient<float>& sums);

/// Adds `sign` times the gradient of log q at `point`.
void add_gradient(const Density& density, const WeighedPoint& point, float sign, VolumeGradient<float>& sums);

/// The sum of (2 - alpha / 2) (log to - log from): what q(x) prod x gains, apart from its two sums.
double log_power_ratio(const Density& density, const WeighedPoint& from, const WeighedPoint& to);

/// One trial of Marsaglia and Tsang's method for each of `shapes`, which are 1 or more. Gives the logarithm of a gamma
/// variate, or lists the place in `rejected`. Returns how many it listed. Overwrites the random numbers; `out` may be
/// `shapes`.
std::size_t try_log_gamma(std::span<const float> shapes, std::span<float> normals, std::span<float> uniforms,
                          std::span<float> out, std::span<int32_t> rejected);

/// `totals += factor * terms`, each product rounded to a multiple of 2^-22. Totals below 2^30 are then exact, and so
/// do not depend on the order of the calls.
void add_rounded(std::span<double> totals, double factor, std::span<const float> terms);

}  // namespace aitch::kernels
