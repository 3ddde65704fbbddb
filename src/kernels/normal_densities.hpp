#pragma once

#include <span>
#include <vector>

namespace aitch::kernels {

/// Weighted spherical normals, side by side. Component k has the log-density `heights[k] - slopes[k] |x - mean k|^2`.
struct NormalLanes {
  static constexpr size_t padding = 32;  // the number of components is a multiple of this

  std::vector<float> means;  // for each coordinate, that of every component
  std::vector<float> slopes, heights;
};

struct DensitySummary {
  float highest_log;
  float total;  // of the relative densities
};

/// Each component's density at `point` over the highest one, down to about 1e-35.
DensitySummary relative_densities(const NormalLanes& normals, std::span<const float> point, std::span<float> out);

}  // namespace aitch::kernels
