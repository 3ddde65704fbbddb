#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simplex/volume.hpp"

/// The density q of simplex/volume.hpp and the draws of its samplers, in floats, a vector of bins at a time.
namespace aitch::kernels {

/// The parameters of q, one a bin. lambda need not sum to 1.
struct Density {
  std::vector<float> alpha;
  std::vector<float> inverse_alpha;
  std::vector<float> log_lambda;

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

/// Adds `sign` times the gradient of log q at `point`.
void add_gradient(const Density& density, const WeighedPoint& point, float sign, VolumeGradient<float>& sums);

/// The sum of (2 - alpha / 2) (log to - log from): what q(x) prod x gains, apart from its two sums.
double log_power_ratio(const Density& density, const WeighedPoint& from, const WeighedPoint& to);

/// For each of `draws`, how many of the ascending `bounds` lie below it. `bounds` is padded to a power of two, and its
/// last entry is below no draw. The ranks go to `places`.
void count_below(std::span<const int32_t> bounds, std::span<const int32_t> draws, std::span<int32_t> places);

/// One trial of Marsaglia and Tsang's method for each of `shapes`, which are 1 or more. Gives the logarithm of a gamma
/// variate, or lists the place in `rejected`. Returns how many it listed.
std::size_t try_log_gamma(std::span<const float> shapes, std::span<const float> normals,
                          std::span<const float> uniforms, std::span<float> out, std::span<int32_t> rejected);

}  // namespace aitch::kernels
