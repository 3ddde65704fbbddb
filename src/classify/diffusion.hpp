#pragma once

#include "kernels/panel.hpp"

/// The diffusion kernel exp(-angle^2 / time) for classifiers. Its angles come from integer gaps, which makes it quick,
/// exactly symmetric, and typically right to 1e-4.
namespace aitch {

class DiffusionKernel {
 public:
  DiffusionKernel(const Points& columns, Range range);
  explicit DiffusionKernel(const Points& columns) : DiffusionKernel(columns, all_rows(columns)) {}

  static Range all_rows(const Points& points) { return {0, static_cast<int64_t>(points.size())}; }

  /// A dense row of values for each of the `rows` in `range`, which have the columns' layout.
  Points against(const Points& rows, Range range, double time) const;
  Points against(const Points& rows, double time) const { return against(rows, all_rows(rows), time); }

 private:
  size_t columns_;
  std::vector<Panel> panels_;
};

/// Turns kernel values into those at half the time, by squaring them.
void halve_diffusion_time(Points& values);

/// Over the pairs among the first few hundred points; 1 if those are all alike.
double mean_squared_angle(const Points& points);

/// Given the kernel among some landmarks, the matrix that turns a row's kernel values against them into features whose
/// dot products approximate the kernel (Nystrom's method). The kernel need not be positive definite, so its diagonal is
/// raised until it is.
Points landmark_whitener(const Points& kernel);

}  // namespace aitch
