#include "metric/learn/samplers.hpp"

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
      bounds_(bins, UINT32_MAX),
      guide_(std::bit_ceil(bins)),
      rejected_(bins),
      still_rejected_(bins),
      draws_(bins / 2),
      shapes_(bins),
      normals_(bins),
      uniforms_(bins),
      retried_(bins) {}

bool LatentCountSampler::step(const kernels::Density& density, kernels::WeighedPoint& chain, RandomStream& random) {
  draw_shapes(density, chain, random);
  draw_log_gammas(density.largest_alpha > 2, random);
  kernels::weigh(density, proposal_);
  const double odd_half = density.bins() % 2 == 1 ? 0.5 : 0;
  const double ratio = std::exp(odd_half * (proposal_.log_s - chain.log_s)) * chain.over_alpha / proposal_.over_alpha;
  if (random.uniform() >= ratio) return false;
  std::swap(chain, proposal_);
  return true;
}

void LatentCountSampler::draw_shapes(const kernels::Density& density, const kernels::WeighedPoint& chain,
                                     RandomStream& random) {
  // G's running sum, spread over all 32-bit numbers. The last bin takes what rounding leaves.
  const size_t last = density.bins() - 1;
  const int shift = 32 - std::countr_zero(guide_.size());
  const float scale = 0x1p32F / chain.total_mass;
  std::ranges::fill(guide_, 0);
  int64_t total = 0;
  for (size_t j = 0; j < last; ++j) {
    total += static_cast<int64_t>(chain.mass[j] * scale);
    bounds_[j] = static_cast<uint32_t>(std::min<int64_t>(total, UINT32_MAX));
    guide_[bounds_[j] >> shift] = static_cast<uint32_t>(j + 1);
  }
  // Chen and Asau's guide table: for each stretch of numbers, how many bounds lie before it.
  uint32_t before = 0;
  for (uint32_t& entry : guide_) before = std::max(before, std::exchange(entry, before));

  std::ranges::fill(shapes_, 2.0F);
  kernels::add_scaled(shapes_, -0.5F, density.alpha);
  random.fill_bits(draws_);
  for (const uint32_t draw : draws_) {
    size_t bin = guide_[draw >> shift];
    bin += static_cast<size_t>(bounds_[bin] < draw);  // twice without a branch, which is nearly always enough
    bin += static_cast<size_t>(bounds_[bin] < draw);
    while (bounds_[bin] < draw) ++bin;
    shapes_[bin] += density.alpha[bin];
  }
}

void LatentCountSampler::draw_log_gammas(bool small_shapes, RandomStream& random) {
  // Below 1, Gamma(a) is Gamma(a + 1) U^(1/a). It can underflow, but its logarithm cannot.
  std::vector<float> boosts;
  boosted_.clear();
  for (size_t j = 0; small_shapes && j < shapes_.size(); ++j) {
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
