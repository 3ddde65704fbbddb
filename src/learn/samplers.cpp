#include "learn/samplers.hpp"

#include <bit>
#include <cmath>

#include "kernels/elementwise.hpp"

namespace aitch {

float LogisticNormalSampler::deviation(size_t bins) {
  return std::min(0.1F, 2.8F / std::sqrt(static_cast<float>(bins)));
}

bool LogisticNormalSampler::step(const kernels::Density& density, kernels::WeighedPoint& chain,
                                 std::span<const float> normals, double uniform) {
  proposal_.log_x = chain.log_x;
  kernels::add_scaled(proposal_.log_x, deviation(density.bins()), normals);
  kernels::weigh(density, proposal_);
  // The walk is symmetric in log-ratios, whose density is q(x) times the product of x.
  const double log_ratio = 0.5 * static_cast<double>(density.bins()) * (proposal_.log_s - chain.log_s) -
                           std::log(proposal_.over_alpha / chain.over_alpha) +
                           kernels::log_power_ratio(density, chain, proposal_);
  if (std::log(uniform) >= log_ratio) return false;
  std::swap(chain, proposal_);
  return true;
}

LatentCountSampler::LatentCountSampler(size_t bins)
    : proposal_(bins),
      bounds_(std::bit_ceil(bins), INT32_MAX),
      places_(bins / 2),
      rejected_(bins),
      still_rejected_(bins),
      draws_(bins / 2),
      shapes_(bins),
      normals_(bins),
      uniforms_(bins),
      retried_(bins) {}

bool LatentCountSampler::step(const kernels::Density& density, kernels::WeighedPoint& chain, RandomStream& random) {
  draw_shapes(density, chain, random);
  draw_log_gammas(random);
  kernels::weigh(density, proposal_);
  const double odd_half = density.bins() % 2 == 1 ? 0.5 : 0;
  const double ratio = std::exp(odd_half * (proposal_.log_s - chain.log_s)) * chain.over_alpha / proposal_.over_alpha;
  if (random.uniform() >= ratio) return false;
  std::swap(chain, proposal_);
  return true;
}

void LatentCountSampler::draw_shapes(const kernels::Density& density, const kernels::WeighedPoint& chain,
                                     RandomStream& random) {
  // G's running sum, spread over all 32-bit integers. The last bin takes what rounding leaves.
  const float scale = 0x1p32F / chain.total_mass;
  int64_t bound = INT32_MIN;
  for (size_t j = 0; j + 1 < density.bins(); ++j) {
    bound += static_cast<int64_t>(chain.mass[j] * scale);
    bounds_[j] = static_cast<int32_t>(std::min<int64_t>(bound, INT32_MAX));
  }
  random.fill_bits(draws_);
  kernels::count_below(bounds_, {reinterpret_cast<const int32_t*>(draws_.data()), draws_.size()}, places_);
  std::ranges::fill(shapes_, 2.0F);
  kernels::add_scaled(shapes_, -0.5F, density.alpha);
  for (const int32_t bin : places_) shapes_[bin] += density.alpha[bin];
}

void LatentCountSampler::draw_log_gammas(RandomStream& random) {
  // Below 1, Gamma(a) is Gamma(a + 1) U^(1/a). It can underflow, but its logarithm cannot.
  std::vector<float> boosts;
  boosted_.clear();
  for (size_t j = 0; j < shapes_.size(); ++j) {
    if (shapes_[j] >= 1) continue;
    boosted_.push_back(static_cast<int32_t>(j));
    boosts.push_back(static_cast<float>(std::log(random.uniform())) / shapes_[j]);
    shapes_[j] += 1;
  }

  const auto attempt = [&](std::span<const float> shapes, std::span<float> out, std::span<int32_t> rejected) {
    const std::span normals(normals_.data(), shapes.size()), uniforms(uniforms_.data(), shapes.size());
    random.fill_normal(normals);
    random.fill_uniform(uniforms);
    return kernels::try_log_gamma(shapes, normals, uniforms, out, rejected);
  };
  for (size_t left = attempt(shapes_, proposal_.log_x, rejected_); left > 0;) {
    const std::span retried(retried_.data(), left);  // shapes going in, and variates coming out
    for (size_t i = 0; i < left; ++i) retried[i] = shapes_[rejected_[i]];
    left = attempt(retried, retried, still_rejected_);
    for (size_t i = 0; i < retried.size(); ++i) proposal_.log_x[rejected_[i]] = retried[i];
    for (size_t i = 0; i < left; ++i) rejected_[i] = rejected_[still_rejected_[i]];
  }
  for (size_t i = 0; i < boosted_.size(); ++i) proposal_.log_x[boosted_[i]] += boosts[i];
}

int64_t dominant_bin(const kernels::WeighedPoint& chain) {
  constexpr size_t fewest_bins = 32;
  if (chain.mass.size() < fewest_bins || chain.total_mass >= 2) return -1;
  return std::ranges::max_element(chain.mass) - chain.mass.begin();
}

}  // namespace aitch
