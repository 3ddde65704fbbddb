#include "normals/mixture.hpp"

#include <cfloat>
#include <cmath>

#include "core/rows.hpp"

namespace aitch {

ComponentChooser::ComponentChooser(const Mixture& mixture)
    : components_(mixture.size()), odds_(round_up(mixture.size(), kernels::NormalLanes::padding)) {
  const size_t width = odds_.size(), dimensions = mixture[0].mean.size();
  lanes_.means.resize(dimensions * width);
  lanes_.slopes.resize(width);
  lanes_.heights.assign(width, -FLT_MAX);
  for (size_t k = 0; k < components_; ++k) {
    const Component& component = mixture[k];
    lanes_.slopes[k] = static_cast<float>(0.5 / component.variance);
    lanes_.heights[k] = static_cast<float>(std::log(std::max(component.weight, DBL_MIN)) -
                                           0.5 * static_cast<double>(dimensions) * std::log(component.variance));
    for (size_t axis = 0; axis < dimensions; ++axis) {
      lanes_.means[axis * width + k] = static_cast<float>(component.mean[axis]);
    }
  }
}

size_t ComponentChooser::draw(std::span<const float> point, double uniform) {
  summary_ = kernels::relative_densities(lanes_, point, odds_);
  double left = uniform * summary_.total;
  for (size_t k = 0; k < components_; ++k) {
    left -= odds_[k];
    if (left < 0) return k;
  }
  return std::ranges::max_element(odds()) - odds().begin();  // the total was rounded up
}

double ComponentChooser::log_density() const { return double{summary_.highest_log} + std::log(summary_.total); }

}  // namespace aitch
