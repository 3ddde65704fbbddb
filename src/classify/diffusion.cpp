#include "classify/diffusion.hpp"

#include <Eigen/Cholesky>

#include "kernels/distance.hpp"
#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

// Smaller values count as 0, so that no product with one is a slow denormal.
constexpr float least_value = 1e-12F;

/// In groups of a fixed size, which the compiler turns into vector code even at -O2.
template <class Function>
void transform_values(std::span<float> values, Function function) {
  constexpr size_t group = 16;
  size_t first = 0;
  for (; first + group <= values.size(); first += group) {
    for (size_t i = 0; i < group; ++i) values[first + i] = function(values[first + i]);
  }
  for (; first < values.size(); ++first) values[first] = function(values[first]);
}

float unless_tiny(float value) { return value < least_value ? 0 : value; }

}  // namespace

Diffusion::Diffusion(double time, const Embedding* embedding) : time(time) {
  if (embedding != nullptr) among_normals = mean_heat_kernel(*embedding, time);
}

DiffusionKernel::DiffusionKernel(const Diffusion& diffusion, const Points& columns, Range range)
    : diffusion_(diffusion), columns_(columns), range_(range) {
  if (!diffusion.among_normals) panels_ = make_panels(quantize(columns, range));
}

Points DiffusionKernel::against(const Points& rows, Range range) const {
  if (diffusion_.among_normals) {
    Points values = diffusion_.among_normals->between(rows, range, columns_, range_);
    transform_values(values.values, [](float value) { return unless_tiny(value); });
    return values;
  }
  Points values(range_.size(), false);
  values.values.resize(range.size() * range_.size());
  const Codes codes = quantize(rows, range);
  const auto factor = static_cast<float>(-1 / diffusion_.time);
  Buffer<int32_t> gaps;
  size_t first_column = 0;
  for (const Panel& panel : panels_) {
    for (size_t first = 0; first < range.size(); first += Panel::max_queries) {
      const Range batch = batch_at(first, Panel::max_queries, range.size());
      panel.gaps(codes, batch, gaps);
      for (size_t i = 0; i < batch.size(); ++i) {
        const std::span<float> part = values.values_of(first + i).subspan(first_column, panel.size());
        distances_from_gaps(Distance::angle, {&gaps[i * panel.stride()], panel.size()}, part);
        transform_values(part, [factor](float angle) { return factor * angle * angle; });
        kernels::exp_in_place(part);
        transform_values(part, [](float value) { return unless_tiny(value); });
      }
    }
    first_column += panel.size();
  }
  return values;
}

void halve_diffusion_time(Points& values) {
  transform_values(values.values, [](float value) { return unless_tiny(value * value); });
}

double mean_squared_distance(const Points& points, const Embedding* embedding) {
  const size_t count = std::min<size_t>(points.size(), 200);
  const Range first{0, static_cast<int64_t>(count)};
  Points squares;
  if (embedding != nullptr) {
    squares = PosteriorMean(*embedding, [](double rho) { return rho * rho; }).between(points, first, points, first);
  }
  double total = 0;
  for (size_t i = 0; i < count; ++i) {
    for (size_t j = 0; j < i; ++j) {
      total += embedding != nullptr ? squares[i].values[j]
                                    : std::pow(distance(Distance::angle, points[i], points[j], points.bins), 2);
    }
  }
  return total > 0 ? std::max(2 * total / static_cast<double>(count * (count - 1)), 1e-8) : 1;
}

Points landmark_whitener(const Points& kernel) {
  const auto size = static_cast<Eigen::Index>(kernel.bins);
  const Eigen::Map<const Eigen::MatrixXf> matrix(kernel.values.data(), size, size);
  const auto identity = Eigen::MatrixXf::Identity(size, size);
  Eigen::LLT<Eigen::MatrixXf> cholesky;
  float raise = 0.01F;
  while (cholesky.compute(matrix + raise * identity).info() != Eigen::Success) raise *= 10;
  Points whitener = Points::zeros(size, size);
  Eigen::Map<Eigen::MatrixXf> transposed(whitener.values.data(), size, size);
  transposed = identity;
  cholesky.matrixL().solveInPlace(transposed);
  return whitener;
}

}  // namespace aitch
