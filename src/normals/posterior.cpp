#include "normals/posterior.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

/// Marsaglia and Tsang (2000), for a shape of at least 1.
double draw_gamma(double shape, RandomStream& random) {
  const double base = shape - 1.0 / 3, step = 1 / std::sqrt(9 * base);
  while (true) {
    const double normal = random.normal(), root = 1 + step * normal, cube = root * root * root;
    if (root > 0 && std::log(random.uniform()) < normal * normal / 2 + base * (1 - cube + std::log(cube))) {
      return base * cube;
    }
  }
}

/// std::lgamma writes a global, on which threads would race.
double log_gamma(double value) {
  int sign = 0;
  return lgamma_r(value, &sign);
}

struct Belief {
  double shape, scale, strength;
};

Belief belief_after(const RowSums& tally, const NormalPrior& prior) {
  const double strength = prior.strength + tally.rows;
  const double scatter = std::max(tally.squares - kernels::dot(tally.sum, tally.sum) / strength, 0.0);
  return {NormalPrior::shape + tally.rows * static_cast<double>(tally.sum.size()) / 2, prior.scale + scatter / 2,
          strength};
}

Component draw_component(const RowSums& tally, const NormalPrior& prior, RandomStream& random) {
  const Belief belief = belief_after(tally, prior);
  Component component{.variance = std::max(belief.scale / draw_gamma(belief.shape, random), least_variance)};
  std::vector<float> noise(tally.sum.size());
  random.fill_normal(noise);
  const double spread = std::sqrt(component.variance / belief.strength);
  for (size_t axis = 0; axis < noise.size(); ++axis) {
    component.mean.push_back(tally.sum[axis] / belief.strength + spread * noise[axis]);
  }
  return component;
}

/// Copies of one point have no spread at all, and would drag the prior of every other component to zero.
bool holds_only_copies(const RowSums& tally) {
  const double rounding = 1e-12 * (tally.rows * static_cast<double>(tally.sum.size()) + tally.squares);
  return tally.rows > 1 && tally.squares - kernels::dot(tally.sum, tally.sum) / tally.rows <= rounding;
}

NormalPrior draw_prior(std::span<const RowSums> tallies, const Mixture& mixture, RandomStream& random) {
  double count = 0, precisions = 0, distances = 0;
  for (size_t k = 0; k < tallies.size(); ++k) {
    if (tallies[k].rows == 0 || holds_only_copies(tallies[k])) continue;
    count += 1;
    precisions += 1 / mixture[k].variance;
    distances += kernels::dot(mixture[k].mean, mixture[k].mean) / mixture[k].variance;
  }
  const auto dimensions = static_cast<double>(tallies[0].sum.size());
  return {draw_gamma(1 + count * NormalPrior::shape, random) / (1 + precisions),
          draw_gamma(1 + count * dimensions / 2, random) / (1 + distances / 2)};
}

void draw_weights(std::span<const RowSums> tallies, Mixture& mixture, RandomStream& random) {
  double later_rows = 0, stick = 1;
  for (const RowSums& tally : tallies) later_rows += tally.rows;
  for (size_t k = 0; k + 1 < tallies.size(); ++k) {
    later_rows -= tallies[k].rows;
    const double taken = draw_gamma(1 + tallies[k].rows, random), left = draw_gamma(1 + later_rows, random);
    mixture[k].weight = stick * taken / (taken + left);
    stick *= left / (taken + left);
  }
  mixture.back().weight = stick;
}

/// The factor of a partition's posterior that one block gives, with its parameters integrated out.
double log_evidence(const RowSums& tally, const NormalPrior& prior) {
  const Belief belief = belief_after(tally, prior);
  return log_gamma(tally.rows) +
         static_cast<double>(tally.sum.size()) / 2 * std::log(prior.strength / belief.strength) +
         log_gamma(belief.shape) - log_gamma(NormalPrior::shape) + NormalPrior::shape * std::log(prior.scale) -
         belief.shape * std::log(belief.scale);
}

}  // namespace

void RowSums::add(const RowSums& other) {
  rows += other.rows;
  squares += other.squares;
  kernels::add_scaled(sum, 1, other.sum);
}

// With the sticks integrated out, an order's probability is 1 / (1 + the rows from there on) for each place but the
// last.
void swap_neighbors(std::vector<RowSums>& tallies, RandomStream& random) {
  double later_rows = tallies.back().rows;
  for (size_t k = tallies.size() - 2; k > 0; --k) {
    const double ratio = (1 + later_rows + tallies[k].rows) / (1 + later_rows + tallies[k - 1].rows);
    if (random.uniform() < ratio / (1 + ratio)) std::swap(tallies[k], tallies[k - 1]);
    later_rows += tallies[k].rows;
  }
}

Mixture draw_mixture(std::span<const RowSums> tallies, NormalPrior& prior, RandomStream& random) {
  Mixture mixture(tallies.size());
  for (size_t k = 0; k < tallies.size(); ++k) {
    if (tallies[k].rows > 0) mixture[k] = draw_component(tallies[k], prior, random);
  }
  prior = draw_prior(tallies, mixture, random);
  for (size_t k = 0; k < tallies.size(); ++k) {
    if (tallies[k].rows == 0) mixture[k] = draw_component(tallies[k], prior, random);
  }
  draw_weights(tallies, mixture, random);
  return mixture;
}

// The gain is the ratio of a split-merge step (Jain and Neal 2004). The overlaps credit two components with all the
// other ways to share their rows, without which a narrow group inside a wide one would be merged away.
void merge_redundant(std::vector<RowSums>& tallies, std::span<const double> overlaps, const NormalPrior& prior) {
  const size_t count = tallies.size();
  std::vector<double> evidence(count);
  std::vector<std::tuple<double, size_t, size_t>> gains;
  for (size_t a = 0; a < count; ++a) {
    if (tallies[a].rows == 0) continue;
    evidence[a] = log_evidence(tallies[a], prior);
    for (size_t b = 0; b < a; ++b) {
      if (tallies[b].rows == 0) continue;
      RowSums both = tallies[a];
      both.add(tallies[b]);
      const double gain =
          log_evidence(both, prior) - evidence[a] - evidence[b] - overlaps[a * count + b] - overlaps[b * count + a];
      if (gain > 0) gains.emplace_back(gain, a, b);
    }
  }
  std::ranges::sort(gains, std::greater());
  std::vector<bool> touched(count);
  for (const auto& [gain, a, b] : gains) {
    if (touched[a] || touched[b]) continue;
    touched[a] = touched[b] = true;
    tallies[b].add(tallies[a]);
    tallies[a] = {.sum = std::vector<double>(tallies[b].sum.size())};
  }
}

}  // namespace aitch
