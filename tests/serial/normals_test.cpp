#include <cmath>
#include <map>
#include <numbers>

#include <gtest/gtest.h>

#include "aitch/aitch.hpp"
#include "normals/heat_kernel.hpp"
#include "normals/sampler.hpp"
#include "support/point_groups.hpp"

namespace aitch {
namespace {

using testing_support::three_groups;

/// Follows a geodesic of (|d mean|^2 + 2p d sigma^2) / sigma^2 in a random direction, by Hamilton's equations.
Component follow_geodesic(Component place, double length, RandomStream& random) {
  const auto p = static_cast<double>(place.mean.size());
  std::vector<double> momentum(place.mean.size());  // of the mean, which is conserved
  double sigma = std::sqrt(place.variance), push = random.normal() * std::sqrt(2 * p), squares = 0;
  for (double& value : momentum) squares += std::pow(value = random.normal() / std::sqrt(p), 2);
  const auto energy = [&](double sigma_push) { return squares + sigma_push * sigma_push / (2 * p); };
  constexpr int steps = 20000;
  const double step = length / (sigma * std::sqrt(energy(push))) / steps;  // the speed is constant
  double travel = 0;
  for (int i = 0; i < steps; ++i) {
    const double mid_sigma = sigma + step / 2 * sigma * sigma * push / (2 * p);
    const double mid_push = push - step / 2 * sigma * energy(push);
    travel += step * mid_sigma * mid_sigma;
    sigma += step * mid_sigma * mid_sigma * mid_push / (2 * p);
    push -= step * mid_sigma * energy(mid_push);
  }
  for (size_t axis = 0; axis < momentum.size(); ++axis) place.mean[axis] += travel * momentum[axis];
  place.variance = sigma * sigma;
  return place;
}

TEST(Normals, DistanceIsTheLengthOfANumericalGeodesic) {
  RandomStream random(5, 0);
  for (const size_t p : {1, 2, 7, 30}) {
    for (const double length : {1e-4, 0.3, 2.0, 6.0}) {
      Component start{1, std::exp(random.normal()), std::vector<double>(p)};
      for (double& value : start.mean) value = random.normal();
      const Component end = follow_geodesic(start, length, random);
      EXPECT_NEAR(std::sqrt(2.0 * p) * hyperbolic_distance(start, end), length, 1e-6 * length);
    }
  }
}

TEST(Normals, KernelOfThePlaneSolvesTheHeatEquationAndKeepsItsHeat) {
  constexpr double pi = std::numbers::pi, h = 1e-4;
  const auto heat = [](double rho, double t) {
    return std::pow(4 * pi * t, -1.5) * std::exp(-t) * heat_kernel(rho, 2, t);
  };
  for (const double t : {0.2, 1.0, 3.0}) {
    for (const double rho : {0.1, 1.0, 2.5}) {
      const double laplacian = (heat(rho + h, t) - 2 * heat(rho, t) + heat(rho - h, t)) / (h * h) +
                               (heat(rho + h, t) - heat(rho - h, t)) / (h * std::tanh(rho));
      EXPECT_NEAR((heat(rho, t + h) - heat(rho, t - h)) / (2 * h), laplacian, 1e-5 * std::abs(laplacian));
    }
    double total = 0;
    for (int i = 0; i < 4000; ++i) total += 0.01 * heat(0.01 * i, t) * 4 * pi * std::pow(std::sinh(0.01 * i), 2);
    EXPECT_NEAR(total, 1, 1e-9);
  }
}

using Blocks = std::vector<size_t>;  // each row's block, numbered in the order of first appearance

/// The Chinese restaurant's prior, times each row's Student density given the rows before it in its block.
double partition_density(const Points& points, const Blocks& blocks, double scale, double strength) {
  double density = 1;
  for (size_t block = 0; block <= std::ranges::max(blocks); ++block) {
    double a = NormalPrior::shape, b = scale, kappa = strength, seated = 0;
    std::array<double, 2> mean{};
    for (size_t row = 0; row < blocks.size(); ++row) {
      if (blocks[row] != block) continue;
      const std::span<const float> x = points[row].values;
      const double shrink = kappa / (kappa + 1);
      const double surprise = shrink * (std::pow(x[0] - mean[0], 2) + std::pow(x[1] - mean[1], 2)) / 2;
      density *= std::max(seated++, 1.0) * shrink * a / b * std::pow(1 + surprise / b, -a - 1);
      for (size_t axis = 0; axis < 2; ++axis) mean[axis] += (x[axis] - mean[axis]) / (kappa + 1);
      a += 1;
      b += surprise;
      kappa += 1;
    }
  }
  return density;
}

/// Of points in the plane, with the prior's scale and strength integrated out on a grid.
std::map<Blocks, double> enumerated_posterior(const Points& points) {
  std::vector<Blocks> partitions{{0}};
  for (size_t row = 1; row < points.size(); ++row) {
    for (const Blocks& shorter : std::exchange(partitions, {})) {
      for (size_t block = 0; block <= std::ranges::max(shorter) + 1; ++block) {
        partitions.emplace_back(shorter).push_back(block);
      }
    }
  }
  std::map<Blocks, double> posterior;
  double total = 0;
  for (const Blocks& blocks : partitions) {
    for (int i = -36; i < 12; ++i) {
      for (int j = -36; j < 12; ++j) {
        const double scale = std::exp(i / 4.0), strength = std::exp(j / 4.0);
        posterior[blocks] +=
            scale * strength * std::exp(-scale - strength) * partition_density(points, blocks, scale, strength);
      }
    }
    total += posterior[blocks];
  }
  for (auto& [blocks, probability] : posterior) probability /= total;
  return posterior;
}

TEST(Normals, SamplerVisitsPartitionsAsOftenAsTheEnumeratedPosteriorSays) {
  Points points(2, false);
  points.values = {-1.2F, 0.1F, -0.9F, 0.4F, 0.2F, -0.3F, 1.0F, -1.1F, 1.3F, 0.9F};
  Communicator alone = Communicator::self();
  const QuietContext context(alone);
  const Shard shard = make_shard(alone, Distance::euclidean, points);
  GibbsSampler sampler(context, shard, 16);
  constexpr int sweeps = 40000;
  std::map<Blocks, double> differences = enumerated_posterior(points);
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    Blocks blocks(points.size());
    sampler.sweep(false, blocks);
    std::map<size_t, size_t> renumbered;
    for (size_t& block : blocks) block = renumbered.emplace(block, renumbered.size()).first->second;
    differences.at(blocks) -= 1.0 / sweeps;
  }
  double variation = 0;
  for (const auto& [blocks, difference] : differences) variation += std::abs(difference) / 2;
  EXPECT_EQ(differences.size(), 52);
  EXPECT_LT(variation, 0.025);  // chance alone gives about 0.015
  RecordProperty("total_variation", std::to_string(variation));
}

TEST(Normals, MeanOverSamplesMatchesAPlainLoop) {
  Communicator alone = Communicator::self();
  const Shard shard = make_shard(alone, Distance::euclidean, three_groups(150, 2));
  const Embedding embedding{{{0, 1}}, sample_mixtures(QuietContext(alone), shard, {.sweeps = 128}).samples};
  Mixture all;
  for (const Mixture& sample : embedding.samples) all.insert(all.end(), sample.begin(), sample.end());
  const Points rows = embedding.embed(shard.points);
  ASSERT_TRUE(embedding.could_give(rows));
  const Points matrix = mean_heat_kernel(embedding, 0.5).between(rows, {3, 20}, rows, {10, 150});
  for (size_t row = 3; row < 20; ++row) {
    for (size_t column = 10; column < 150; ++column) {
      double mean = 0;
      for (size_t s = 0; s < posterior_samples; ++s) {
        mean += heat_kernel(hyperbolic_distance(all[rows[row].bin(s)], all[rows[column].bin(s)]), 2, 0.5) /
                posterior_samples;
      }
      ASSERT_NEAR(matrix[row - 3].values[column - 10], mean, 2e-6);
    }
  }
}

TEST(Normals, ADriftingTraceIsToldFromALevelOne) {
  RandomStream random(3, 0);
  std::vector<double> level(500), rising(500);
  for (size_t i = 0; i < level.size(); ++i) rising[i] = (level[i] = random.normal()) + 0.01 * static_cast<double>(i);
  EXPECT_LT(split_r_hat(level), 1.02);
  EXPECT_GT(split_r_hat(rising), 1.5);
}

TEST(Normals, LibraryGivesTheSameKernelOnAnyThreads) {
  const Points points = three_groups(90, 3);
  const std::vector<double> values(points.values.begin(), points.values.end());
  const Histograms all = Histograms::dense(values, 3), two = Histograms::dense(std::span(values).first(6), 3);
  NormalsEmbedding one = Session({.threads = 1}).embed_normals(all, {.sweeps = 200});
  NormalsEmbedding three = Session({.threads = 3}).embed_normals(all, {.sweeps = 200});
  const std::vector<float> kernel = one.kernel(all, all, 1);
  ASSERT_EQ(kernel.size(), 90 * 90);
  EXPECT_EQ(three.kernel(two, all, 1), std::vector(kernel.begin(), kernel.begin() + 180));
  EXPECT_EQ(kernel[0], 1);
  EXPECT_GT(kernel[3], 2 * kernel[2]);
  EXPECT_EQ(three.distances(two, two)[0], 0);
  EXPECT_GE(one.components(), 3);
  EXPECT_EQ(one.settled(), three.settled());
  EXPECT_THROW(one.kernel(Histograms::dense(values, 2), all, 1), std::runtime_error);
  EXPECT_THROW(one.kernel(all, all, 0), std::runtime_error);
  EXPECT_THROW(Session().embed_normals(all, {.truncation = 1}), std::runtime_error);
}

}  // namespace
}  // namespace aitch
