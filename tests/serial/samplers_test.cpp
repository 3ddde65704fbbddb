#include "metric/learn/samplers.hpp"

#include <gtest/gtest.h>

#include "metric/learn/normalizer.hpp"
#include "simplex/volume.hpp"
#include "support/likelihood.hpp"

namespace aitch {
namespace {

using namespace testing_support;
using Vector = std::vector<double>;

/// The mean gradient of log q under q, by the midpoint rule. x is the square of a point of the sphere, given by its
/// angles, which takes away the density's roughness at the faces.
VolumeGradient<double> by_quadrature(const Metric& metric, size_t nodes) {
  const size_t bins = metric.alpha.size();
  VolumeGradient<double> mean(bins);
  double total = 0;
  Vector x(bins);
  for (size_t cell = 0; cell < std::pow(nodes, bins - 1); ++cell) {
    double left = 1, weight = 1;
    for (size_t j = 0, digits = cell; j + 1 < bins; ++j, digits /= nodes) {
      const double angle = (static_cast<double>(digits % nodes) + 0.5) / static_cast<double>(nodes) * M_PI / 2;
      weight *= left * std::sin(2 * angle);
      x[j] = left * std::sin(angle) * std::sin(angle);
      left -= x[j];
    }
    x.back() = left;
    weight *= std::exp(log_inverse_volume(x, metric.alpha, metric.lambda));
    const VolumeGradient<double> gradient = inverse_volume_gradient(x, metric.alpha, metric.lambda);
    for (size_t j = 0; j < bins; ++j) {
      mean.by_log_lambda[j] += weight * gradient.by_log_lambda[j];
      mean.by_alpha[j] += weight * gradient.by_alpha[j];
    }
    total += weight;
  }
  for (double& value : mean.by_log_lambda) value /= total;
  for (double& value : mean.by_alpha) value /= total;
  return mean;
}

/// One chain of either sampler, started at the centre.
struct Chain {
  Chain(const Parameters& parameters, bool latent, uint64_t number = 0)
      : density(parameters.log_lambda, parameters.log_alpha),
        point(parameters.bins()),
        latent(latent),
        counts(parameters.bins()),
        walk(parameters.bins()),
        normals(64 * parameters.bins()),
        random(random_key(0, "test.chain"), number) {
    kernels::weigh(density, point);
  }

  bool step() {
    if (latent) return counts.step(density, point, random);
    if (steps % 64 == 0) random.fill_normal(normals);
    return walk.step(density, point, {&normals[steps++ % 64 * density.bins()], density.bins()}, random.uniform());
  }

  kernels::Density density;
  kernels::WeighedPoint point;
  bool latent;
  LatentCountSampler counts;
  LogisticNormalSampler walk;
  std::vector<float> normals;
  RandomStream random;
  size_t steps = 0;
};

struct Estimates {
  Vector mean, error;  // by log lambda, then by alpha
  double acceptance = 0;
};

/// Errors come from the spread of independent chains, each with a fifth more steps to forget its start.
Estimates sample_gradient(const Parameters& parameters, bool latent, size_t steps) {
  constexpr size_t chains = 24;
  const size_t bins = parameters.bins();
  Estimates found{Vector(2 * bins), Vector(2 * bins)};
  for (size_t number = 0; number < chains; ++number) {
    Chain chain(parameters, latent, number);
    for (size_t step = 0; step < steps / 5; ++step) chain.step();
    VolumeGradient<float> sums(bins);
    for (size_t step = 0; step < steps; ++step) {
      found.acceptance += chain.step() / static_cast<double>(chains * steps);
      kernels::add_gradient(chain.density, chain.point, 1, sums);
    }
    for (size_t j = 0; j < 2 * bins; ++j) {
      const double mean = (j < bins ? sums.by_log_lambda[j] : sums.by_alpha[j - bins]) / static_cast<double>(steps);
      found.mean[j] += mean / chains;
      found.error[j] += mean * mean / chains;
    }
  }
  for (size_t j = 0; j < 2 * bins; ++j) {
    found.error[j] = std::sqrt((found.error[j] - found.mean[j] * found.mean[j]) / (chains - 1));
  }
  return found;
}

class Sampler : public testing::TestWithParam<bool> {};

TEST_P(Sampler, AgreesWithQuadratureAtThreeAndFourBins) {
  for (const Parameters& parameters : {parameters_of({1, 2, 5}, {0.6, 1, 1.5}), parameters_of({3, 1, 1}, {2.3, 1, 0.5}),
                                       parameters_of({4, 1, 2, 0.5}, {1.4, 0.7, 1, 1.8})}) {
    const size_t bins = parameters.bins();
    const VolumeGradient<double> expected = by_quadrature(parameters.metric(), bins == 3 ? 200 : 40);
    const Estimates found = sample_gradient(parameters, GetParam(), GetParam() ? 3000 : 60000);
    for (size_t j = 0; j < bins; ++j) {
      EXPECT_LT(found.error[j], 0.012);
      EXPECT_NEAR(found.mean[j], expected.by_log_lambda[j], 4 * found.error[j]);
      EXPECT_NEAR(found.mean[bins + j], expected.by_alpha[j], 4 * found.error[bins + j]);
    }
  }
}

TEST_P(Sampler, AgreesWithTheExactNormalizerAt200Bins) {
  const Parameters parameters = random_parameters(200, 0.5, 0, 1);
  const Vector expected = exact_normalizer(parameters.log_lambda).by_log_lambda;
  const Estimates found = sample_gradient(parameters, GetParam(), GetParam() ? 500 : 20000);
  double squares = 0;
  for (size_t j = 0; j < expected.size(); ++j) {
    EXPECT_NEAR(found.mean[j], expected[j], (GetParam() ? 0.05 : 0.2) * expected[j]);
    squares += std::pow((found.mean[j] - expected[j]) / found.error[j], 2);
  }
  EXPECT_LT(squares / 200, 1.5);
  EXPECT_GT(found.acceptance, GetParam() ? 0.999 : 0.3);
}

INSTANTIATE_TEST_SUITE_P(Both, Sampler, testing::Bool(),
                         [](const auto& info) { return info.param ? "LatentCount" : "LogisticNormal"; });

/// Of 50 steps of a chain that starts near a vertex, how many end with that bin still dominant.
int steps_at_vertex(double alpha) {
  Chain chain(parameters_of(Vector(200, 1), Vector(200, alpha)), true);
  chain.point.log_x[17] += 8;
  kernels::weigh(chain.density, chain.point);
  EXPECT_EQ(dominant_bin(chain.point), 17);
  int stuck = 0;
  for (int step = 0; step < 50; ++step) {
    EXPECT_TRUE(chain.step());
    stuck += dominant_bin(chain.point) == 17 ? 1 : 0;
  }
  return stuck;
}

TEST(FrozenChains, AreToldFromMovingOnesThoughBothAcceptEverything) {
  EXPECT_EQ(steps_at_vertex(1), 0);
  EXPECT_EQ(steps_at_vertex(1.8), 50);
}

}  // namespace
}  // namespace aitch
