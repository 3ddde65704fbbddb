#include "normals/heat_kernel.hpp"

#include <cmath>

#include "kernels/product.hpp"

namespace aitch {

// acosh(1 + u) as 2 asinh(sqrt(u / 2)), which stays accurate near zero.
double hyperbolic_distance(const Component& a, const Component& b) {
  double apart = 0;
  for (size_t axis = 0; axis < a.mean.size(); ++axis) {
    apart += (a.mean[axis] - b.mean[axis]) * (a.mean[axis] - b.mean[axis]);
  }
  const double sigma_a = std::sqrt(a.variance), sigma_b = std::sqrt(b.variance);
  const double squared_chord =
      apart / static_cast<double>(2 * a.mean.size()) + (sigma_a - sigma_b) * (sigma_a - sigma_b);
  return 2 * std::asinh(std::sqrt(squared_chord / (4 * sigma_a * sigma_b)));
}

double heat_kernel(double rho, size_t dimensions, double time) {
  if (rho == 0) return 1;
  return std::pow(rho / std::sinh(rho), static_cast<double>(dimensions) / 2) * std::exp(-rho * rho / (4 * time));
}

PosteriorMean::PosteriorMean(const Embedding& embedding, const std::function<double(double)>& of_rho) {
  constexpr double negligible = 1e-30;  // smaller terms would make slow denormals
  for (const Mixture& sample : embedding.samples) {
    Points& table = tables_.emplace_back(Points::zeros(sample.size(), sample.size()));
    for (size_t a = 0; a < sample.size(); ++a) {
      for (size_t b = 0; b <= a; ++b) {
        const double term = of_rho(hyperbolic_distance(sample[a], sample[b]));
        // A row's own entry is the other factor that divides by the number of samples.
        table.values_of(a)[b] = table.values_of(b)[a] =
            term < negligible ? 0 : static_cast<float>(term) * embedding.entry();
      }
    }
  }
}

// With the terms of a few columns written out for every component, a row's values are a sparse product.
Points PosteriorMean::between(const Points& rows, Range row_range, const Points& columns, Range column_range) const {
  constexpr size_t tile_columns = 64;
  Points matrix = Points::zeros(row_range.size(), column_range.size());
  for (size_t first = 0; first < column_range.size(); first += tile_columns) {
    const size_t width = std::min(tile_columns, column_range.size() - first);
    Points terms(width, false);
    terms.values.resize(columns.bins * width);
    for (size_t sample = 0, first_bin = 0; sample < tables_.size(); first_bin += tables_[sample++].bins) {
      const Points& table = tables_[sample];
      for (size_t column = 0; column < width; ++column) {
        const PointView line = table[columns[column_range.first + first + column].bin(sample) - first_bin];
        for (size_t k = 0; k < table.bins; ++k) terms.values[(first_bin + k) * width + column] = line.values[k];
      }
    }
    const Points tile = kernels::multiply(rows, row_range, terms);
    for (size_t row = 0; row < row_range.size(); ++row)
      std::ranges::copy(tile[row].values, &matrix.values_of(row)[first]);
  }
  return matrix;
}

PosteriorMean mean_heat_kernel(const Embedding& embedding, double time) {
  return {embedding, [&](double rho) { return heat_kernel(rho, embedding.dimensions(), time); }};
}

PosteriorMean mean_kernel_or_distance(const Embedding& embedding, std::optional<double> time) {
  if (time) return mean_heat_kernel(embedding, *time);
  return {embedding, [&](double rho) { return std::sqrt(2 * static_cast<double>(embedding.dimensions())) * rho; }};
}

}  // namespace aitch
