#pragma once

#include "kernels/density.hpp"
#include "kernels/random.hpp"

/// Metropolis-Hastings steps whose stationary density is q. A chain is a weighed point, which a step replaces if it
/// accepts; the samplers hold only room to work in.
namespace aitch {

/// The paper's proposal: a random walk in log x. It moves little, and the less the more bins there are.
class LogisticNormalSampler {
 public:
  explicit LogisticNormalSampler(size_t bins) : proposal_(bins) {}

  /// The paper's standard deviation of 0.1 up to 784 bins; past that it shrinks, or nothing would be accepted.
  static float deviation(size_t bins);

  /// `normals` has a standard normal number for each bin. They are passed in so that several chains can share them.
  bool step(const kernels::Density& density, kernels::WeighedPoint& chain, std::span<const float> normals,
            double uniform);

 private:
  kernels::WeighedPoint proposal_;
};

/// Draws counts n from Multinomial(floor(bins / 2), G(x)), and proposes Dirichlet(2 - alpha / 2 + alpha n). It accepts
/// nearly always, and near alpha = 1 forgets its start within a few steps.
class LatentCountSampler {
 public:
  explicit LatentCountSampler(size_t bins);

  bool step(const kernels::Density& density, kernels::WeighedPoint& chain, RandomStream& random);

 private:
  void draw_shapes(const kernels::Density& density, const kernels::WeighedPoint& chain, RandomStream& random);
  void draw_log_gammas(bool small_shapes, RandomStream& random);

  kernels::WeighedPoint proposal_;
  std::vector<uint32_t> bounds_, guide_;
  std::vector<int32_t> rejected_, still_rejected_, boosted_;
  std::vector<uint32_t> draws_;
  std::vector<float> shapes_, normals_, uniforms_, retried_;
};

/// The bin that holds more than half of G, or -1. Away from alpha = 1, q has a mode at each vertex that chains cannot
/// leave, though they accept every proposal: a chain that keeps one such bin over its steps is frozen. With few bins a
/// healthy chain does so too, and the answer is always -1.
int64_t dominant_bin(const kernels::WeighedPoint& chain);

}  // namespace aitch
