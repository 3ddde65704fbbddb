#pragma once

#include <functional>
#include <span>

namespace aitch {

/// Returns the value at a point, and sets the gradient.
using Objective = std::function<double(std::span<const float> point, std::span<float> gradient)>;

struct MinimizeOptions {
  int most_steps = 200;
  double tolerance = 2e-3;  // it ends when five steps together lower the value by less than this share
};

/// L-BFGS with backtracking, from `point` and into it. The objective is not negative. If it gives the same bits on all
/// ranks, they all take the same steps, so it may be collective.
void minimize(const Objective& objective, std::span<float> point, const MinimizeOptions& options = {});

/// How many vectors of the point's size minimize() holds.
inline constexpr int lbfgs_vectors = 20;

}  // namespace aitch
