#include "simplex/mapper.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"
#include "simplex/aitchison.hpp"

namespace aitch {
namespace {

bool all_equal(const std::vector<double>& values) {
  return std::ranges::all_of(values, [&](double value) { return value == values[0]; });
}

}  // namespace

bool is_empty_row(RowView<double> counts) {
  // From the middle, since images and sorted tables have long runs of zeros at their ends.
  const auto is_zero = [](double value) { return value == 0; };
  const size_t middle = counts.size() / 2;
  return std::ranges::all_of(counts.values.subspan(middle), is_zero) &&
         std::ranges::all_of(counts.values.first(middle), is_zero);
}

Mapper::Mapper(const Metric& metric) : metric_(metric), log_lambda_(metric.lambda) {
  if (!is_angular(metric.distance)) return;
  common_alpha_ = all_equal(metric.alpha) ? metric.alpha[0] : 0;
  equal_weights_ = all_equal(metric.lambda);
  kernels::log_in_place(log_lambda_);
}

Points Mapper::make_points(size_t bins, bool sparse) const {
  return metric_.projection ? Points(metric_.projection->components(), false) : Points(bins, sparse);
}

Points Mapper::map(const Counts& counts) {
  Points points = make_points(counts.bins, counts.sparse);
  points.reserve(metric_.projection ? counts.size() * points.bins : counts.values.size());
  for (size_t row = 0; row < counts.size(); ++row) append(counts[row], points);
  return points;
}

void Mapper::append(RowView<double> counts, Points& points) {
  if (is_empty_row(counts)) {
    if (metric_.projection) {
      points.values.resize(points.values.size() + points.bins, 0);
    } else {
      std::ranges::fill(points.append_like(counts), 0.0F);
    }
    return;
  }
  work_.resize(counts.size());
  if (metric_.projection) {
    unprojected_.resize(counts.size());
    map_to_sphere(counts, unprojected_);
    return project({unprojected_, counts.indices, counts.sparse}, points);
  }
  const std::span<float> point = points.append_like(counts);
  if (is_angular(metric_.distance)) return map_to_sphere(counts, point);
  if (metric_.distance == Distance::aitchison) {
    // Halved, so that the largest counts cannot overflow.
    const double half = std::max(metric_.pseudocount / 2, std::numeric_limits<double>::denorm_min());
    for (size_t i = 0; i < counts.size(); ++i) work_[i] = counts.values[i] / 2 + half;
    kernels::log_in_place(work_);
    const double at_zero = std::log(half);
    for (size_t i = 0; i < counts.size(); ++i) work_[i] = counts.values[i] > 0 ? work_[i] - at_zero : 0;
  } else {
    close(counts.values, work_);
  }
  std::ranges::copy(work_, point.begin());
}

void Mapper::map_to_sphere(RowView<double> counts, std::span<float> point) {
  if (common_alpha_ == 1 && equal_weights_) {
    const double total = kernels::sum(counts.values);
    if (std::isfinite(total)) return kernels::root_of_share(counts.values, total, point);
  }
  close(counts.values, work_);
  if (common_alpha_ == 1 || common_alpha_ == 2) {
    const bool squared = common_alpha_ == 2;
    for (size_t i = 0; i < counts.size(); ++i) work_[i] *= metric_.lambda[counts.bin(i)] * (squared ? work_[i] : 1);
    const double total = kernels::sum(work_);
    if (total > 1e-200) return kernels::root_of_share(work_, total, point);
    close(counts.values, work_);  // weights so small that only logarithms will do
  }
  kernels::log_in_place(work_);
  for (size_t i = 0; i < counts.size(); ++i) {
    const size_t bin = counts.bin(i);
    work_[i] = metric_.alpha[bin] * work_[i] + log_lambda_[bin];
  }
  const double top = kernels::maximum(work_);
  for (double& value : work_) value -= top;
  kernels::exp_in_place(work_);
  kernels::root_of_share(work_, kernels::sum(work_), point);
}

void Mapper::project(PointView point, Points& points) {
  // In doubles, since taking the mean away cancels most of the length.
  const Projection& projection = *metric_.projection;
  const size_t components = projection.components();
  work_.assign(components, 0);
  for (size_t i = 0; i < point.size(); ++i) {
    if (point.values[i] == 0) continue;
    kernels::add_scaled(work_, point.values[i], {&projection.basis[point.bin(i) * components], components});
  }
  kernels::add_scaled(work_, -1, projection.mean);
  double length = std::sqrt(kernels::dot(work_, work_));
  if (length == 0) work_[0] = length = 1;  // a row at the mean has no direction, but must stay on the sphere
  for (const double value : work_) points.values.push_back(static_cast<float>(value / length));
}

}  // namespace aitch
