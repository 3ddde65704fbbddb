#include "simplex/volume.hpp"

#include <gtest/gtest.h>

#include "metric/learn/data_term.hpp"
#include "metric/learn/normalizer.hpp"
#include "support/histograms.hpp"
#include "support/likelihood.hpp"

namespace aitch {
namespace {

using namespace testing_support;
using Vector = std::vector<double>;

/// Of a positive definite matrix, by elimination.
double log_determinant(std::vector<Vector> matrix) {
  double result = 0;
  for (size_t i = 0; i < matrix.size(); ++i) {
    result += std::log(matrix[i][i]);
    for (size_t j = i + 1; j < matrix.size(); ++j) {
      const double factor = matrix[j][i] / matrix[i][i];
      for (size_t k = i; k < matrix.size(); ++k) matrix[j][k] -= factor * matrix[i][k];
    }
  }
  return result;
}

template <class Function>
double derivative(Function function, double step = 1e-6) {
  return (function(step) - function(-step)) / (2 * step);
}

TEST(Volume, DeterminantEqualsThatOfTheNumericalJacobian) {
  for (size_t bins = 2; bins <= 9; ++bins) {
    const Metric metric = random_parameters(bins, 1, 0.4, bins).metric();
    RandomStream random(1, bins);
    const Vector x = uniform_on_simplex(bins, random);
    const auto partial = [&](size_t direction, size_t coordinate) {
      return derivative(
          [&](double step) {
            Vector moved = x;
            moved[direction] += step;
            moved.back() -= step;
            return std::sqrt(perturb(power(moved, metric.alpha), metric.lambda)[coordinate]);
          },
          1e-4 * std::min(x[direction], x.back()));
    };
    std::vector gram(bins - 1, Vector(bins - 1));
    for (size_t i = 0; i + 1 < bins; ++i) {
      for (size_t j = 0; j + 1 < bins; ++j) {
        for (size_t k = 0; k < bins; ++k) gram[i][j] += partial(i, k) * partial(j, k);
      }
    }
    EXPECT_NEAR(log_gram_determinant(x, metric.alpha, metric.lambda), log_determinant(gram), 1e-5) << bins;
  }
}

TEST(Volume, GradientEqualsNumericalDifferentiation) {
  for (const size_t bins : {2, 3, 8, 51}) {
    const Metric metric = random_parameters(bins, 1, 0.4, bins).metric();
    RandomStream random(2, bins);
    const Vector x = uniform_on_simplex(bins, random);
    const VolumeGradient<double> gradient = inverse_volume_gradient(x, metric.alpha, metric.lambda);
    for (size_t j = 0; j < bins; ++j) {
      const auto moved = [&](double alpha_step, double log_lambda_step) {
        Metric other = metric;
        other.alpha[j] += alpha_step;
        other.lambda[j] *= std::exp(log_lambda_step);
        return log_inverse_volume(x, other.alpha, other.lambda);
      };
      EXPECT_NEAR(gradient.by_alpha[j], derivative([&](double step) { return moved(step, 0); }), 1e-6);
      EXPECT_NEAR(gradient.by_log_lambda[j], derivative([&](double step) { return moved(0, step); }), 1e-6);
    }
  }
}

TEST(Volume, KernelsEqualTheDefinition) {
  for (const size_t bins : {2, 7, 16, 33, 200}) {
    const Parameters parameters = random_parameters(bins, 1, 0.4, bins);
    const Metric metric = parameters.metric();
    const kernels::Density density(parameters.log_lambda, parameters.log_alpha);
    RandomStream random(3, bins);
    const Vector xs[] = {uniform_on_simplex(bins, random), uniform_on_simplex(bins, random)};
    std::vector points(2, kernels::WeighedPoint(bins));
    double expected_ratio = 0, ratio = 0;
    for (const int i : {0, 1}) {
      const double sign = 2 * i - 1;
      for (size_t j = 0; j < bins; ++j) {
        points[i].log_x[j] = static_cast<float>(std::log(xs[i][j]) + 3);
        expected_ratio += sign * std::log(xs[i][j]);
      }
      kernels::weigh(density, points[i]);
      expected_ratio += sign * log_inverse_volume(xs[i], metric.alpha, metric.lambda);
      ratio += sign * (0.5 * bins * points[i].log_s - std::log(points[i].over_alpha));
    }
    EXPECT_NEAR(ratio + kernels::log_power_ratio(density, points[0], points[1]), expected_ratio, 2e-6 * bins);

    VolumeGradient<float> gradient(bins);
    kernels::add_gradient(density, points[0], -1, gradient);
    const VolumeGradient<double> expected = inverse_volume_gradient(xs[0], metric.alpha, metric.lambda);
    for (size_t j = 0; j < bins; ++j) {
      EXPECT_NEAR(-gradient.by_log_lambda[j], expected.by_log_lambda[j], 1e-5 * expected.by_log_lambda[j]);
      EXPECT_NEAR(-gradient.by_alpha[j], expected.by_alpha[j], 1e-5 * (1 + std::abs(expected.by_alpha[j])));
    }
  }
}

VolumeGradient<float> data_gradient(const Counts& counts, const Parameters& parameters) {
  SmoothedSample sample(counts, default_smoothing, counts.bins);
  const kernels::Density density(parameters.log_lambda, parameters.log_alpha);
  DataTerm term(density, sample.floor());
  VolumeGradient<float> sums(counts.bins);
  for (int pass = 0; pass < 2; ++pass) {  // the first must leave nothing behind
    for (size_t row = 0; row < counts.size(); ++row) term.add(sample.row(row));
    term.take(sums);
  }
  return sums;
}

TEST(DataTerm, EqualsTheDefinitionOnSmoothedRowsInEitherLayout) {
  for (const double depth : {10, 40, 2000}) {  // few bins used, about a quarter, and most
    const size_t bins = 101;
    const Counts counts = random_histograms({.rows = 12, .bins = bins, .depth = depth});
    const Parameters parameters = random_parameters(bins, 1, 0.4, 5);
    const Metric metric = parameters.metric();
    VolumeGradient<double> expected(bins);
    for (size_t row = 0; row < counts.size(); ++row) {
      Vector x = closure(counts[row].values);
      for (double& value : x) value = (1 - default_smoothing) * value + default_smoothing / bins;
      const VolumeGradient<double> gradient = inverse_volume_gradient(x, metric.alpha, metric.lambda);
      for (size_t j = 0; j < bins; ++j) {
        expected.by_log_lambda[j] += gradient.by_log_lambda[j];
        expected.by_alpha[j] += gradient.by_alpha[j];
      }
    }
    const VolumeGradient<float> found = data_gradient(counts, parameters);
    for (size_t j = 0; j < bins; ++j) {
      EXPECT_NEAR(found.by_log_lambda[j], expected.by_log_lambda[j], 1e-4 * expected.by_log_lambda[j]);
      EXPECT_NEAR(found.by_alpha[j], expected.by_alpha[j], 1e-4 * (10 + std::abs(expected.by_alpha[j])));
    }
    EXPECT_EQ(data_gradient(counts.with_layout(true), parameters).by_alpha, found.by_alpha);
  }
}

TEST(ExactNormalizer, EqualsTheProductOfTheSeries) {
  for (const auto& [bins, spread] : {std::pair{2, 1.0}, {6, 1.0}, {60, 0.0}, {200, 3.0}, {560, 0.1}}) {
    const Vector log_lambda = random_parameters(bins, spread, 0, 6).log_lambda;
    const size_t degree = bins / 2;
    std::vector<long double> product(degree + 1), series(degree + 1, 1);
    product[0] = 1;
    for (const double value : log_lambda) {
      for (size_t k = 1; k <= degree; ++k) series[k] = series[k - 1] * std::exp(value) * (k + 0.5) / k;
      for (size_t n = degree; n > 0; --n) {
        for (size_t k = 1; k <= n; ++k) product[n] += series[k] * product[n - k];
      }
    }
    EXPECT_NEAR(exact_normalizer(log_lambda).log_value, static_cast<double>(std::log(product[degree])), 1e-9 * bins);
  }
}

TEST(ExactNormalizer, GradientEqualsNumericalDifferentiation) {
  for (const auto& [bins, spread] : {std::pair{4, 1.0}, {200, 2.0}, {5000, 0.2}, {5000, 3.0}}) {
    const Vector log_lambda = random_parameters(bins, spread, 0, 7).log_lambda;
    const Vector gradient = exact_normalizer(log_lambda).by_log_lambda;
    for (const size_t j : {size_t{0}, static_cast<size_t>(std::ranges::max_element(gradient) - gradient.begin())}) {
      const auto moved = [&](double step) {
        Vector other = log_lambda;
        other[j] += step;
        return exact_normalizer(other).log_value;
      };
      EXPECT_NEAR(gradient[j], derivative(moved, 1e-5), 1e-5 * (1 + gradient[j])) << bins;
    }
  }
}

TEST(Parameters, AreHeldWithinBoundsThatAreReported) {
  Parameters parameters = parameters_of({1, 1e-30, 1, 1, 1, 1, 1, 1}, {1, 1, 9, 0.001, 1, 1, 1, 1});
  EXPECT_EQ(parameters.bins_at_bound(), (std::vector<int64_t>{1, 2, 3}));
  EXPECT_NEAR(parameters.metric().alpha[2], most_alpha, 1e-12);
  EXPECT_NEAR(parameters.metric().alpha[3], least_alpha, 1e-12);
}

}  // namespace
}  // namespace aitch
