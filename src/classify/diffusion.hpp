#pragma once

#include "kernels/panel.hpp"
#include "normals/heat_kernel.hpp"

/// The diffusion kernel exp(-angle^2 / time) for classifiers. Its angles come from integer gaps, which makes it quick,
/// exactly symmetric, and typically right to 1e-4. For ordinary points it is the heat kernel of their embedding.
namespace aitch {

/// Where heat spreads, and for how long.
struct Diffusion {
  /// On the sphere, if `embedding` is null.
  Diffusion(double time, const Embedding* embedding);

  double time;
  std::optional<PosteriorMean> among_normals;
};

class DiffusionKernel {
 public:
  /// Keeps references to `diffusion` and `columns`.
  DiffusionKernel(const Diffusion& diffusion, const Points& columns, Range range);
  DiffusionKernel(const Diffusion& diffusion, const Points& columns)
      : DiffusionKernel(diffusion, columns, all_rows(columns)) {}

  static Range all_rows(const Points& points) { return {0, static_cast<int64_t>(points.size())}; }

  /// A dense row of values for each of the `rows` in `range`, which have the columns' layout.
  Points against(const Points& rows, Range range) const;
  Points against(const Points& rows) const { return against(rows, all_rows(rows)); }

 private:
  const Diffusion& diffusion_;
  const Points& columns_;
  Range range_;
  std::vector<Panel> panels_;  // on the sphere
};

/// Turns the sphere's kernel values into those at half the time, by squaring them.
void halve_diffusion_time(Points& values);

/// Of the angle, or of an embedding's hyperbolic distance, over the pairs among the first few hundred points; 1 if
/// those are all alike.
double mean_squared_distance(const Points& points, const Embedding* embedding);

/// Given the kernel among some landmarks, the matrix that turns a row's kernel values against them into features whose
/// dot products approximate the kernel (Nystrom's method). The kernel need not be positive definite, so its diagonal is
/// raised until it is.
Points landmark_whitener(const Points& kernel);

}  // namespace aitch
