#pragma once

#include "kernels/normal_densities.hpp"

namespace aitch {

/// N(mean, variance I), with its share of a mixture.
struct Component {
  double weight = 0;
  double variance = 0;
  std::vector<double> mean;
};

using Mixture = std::vector<Component>;

/// Keeps densities within a float. The points have a variance of about 1.
inline constexpr double least_variance = 1e-12;

/// Draws points' components from their posterior under one mixture.
class ComponentChooser {
 public:
  explicit ComponentChooser(const Mixture& mixture);

  /// `uniform` is a random number in (0, 1).
  size_t draw(std::span<const float> point, double uniform);

  // Of the latest point.

  /// Proportional to each component's posterior probability.
  std::span<const float> odds() const { return std::span(odds_).first(components_); }
  /// Under the whole mixture, up to a constant.
  double log_density() const;

 private:
  size_t components_;
  kernels::NormalLanes lanes_;
  std::vector<float> odds_;
  kernels::DensitySummary summary_{};
};

}  // namespace aitch
