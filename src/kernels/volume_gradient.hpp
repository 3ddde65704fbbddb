#pragma once

#include <vector>

namespace aitch {

/// The gradient of log q, the density of simplex/volume.hpp, or a sum or mean of it over points.
template <class T>
struct VolumeGradient {
  std::vector<T> by_log_lambda;
  std::vector<T> by_alpha;

  explicit VolumeGradient(std::size_t bins = 0) : by_log_lambda(bins), by_alpha(bins) {}
};

}  // namespace aitch
