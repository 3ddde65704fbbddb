#include "batches/factors.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

// Factors also scale noise, and part of a gap comes from depth, which no factor mends. So they leave some to the
// shifts.
constexpr double damping = 0.5;
constexpr float prior_values = 50;  // a bin is moved as if both sides had so many more values of the usual size

float median_value(const Points& points) {
  std::vector<float> some;
  for (size_t i = 0; i < points.values.size(); i += divide_up(points.values.size(), 10000))
    some.push_back(points.values[i]);
  std::ranges::nth_element(some, some.begin() + std::ssize(some) / 2);
  return some[some.size() / 2];
}

/// The weighted sum of sparse rows.
std::vector<float> sum_of(const Points& rows, std::span<const float> weights) {
  std::vector<float> sums(rows.bins);
  for (size_t row = 0; row < rows.size(); ++row) {
    const PointView point = rows[row];
    for (size_t entry = 0; entry < point.size() && weights[row] > 0; ++entry)
      sums[point.indices[entry]] += weights[row] * point.values[entry];
  }
  return sums;
}

/// Half the mean squared distance within a pair, which is the variance of a row about what it shares with its partner.
double variance_within(const Points& rows, const Points& anchors, std::span<const Matches::Pair> pairs) {
  constexpr size_t most_measured = 100;
  std::vector<float> dense(rows.bins);
  double sum = 0, count = 0;
  for (size_t i = 0; i < pairs.size(); i += divide_up(pairs.size(), most_measured), ++count) {
    const PointView row = rows[pairs[i].row];
    for (size_t entry = 0; entry < row.size(); ++entry) dense[row.indices[entry]] = row.values[entry];
    sum += 1 - kernels::sparse_dot(anchors[pairs[i].anchor], dense);
    for (const int32_t bin : row.indices) dense[bin] = 0;
  }
  return sum / count;
}

}  // namespace

FactorFitter::FactorFitter(Communicator& comm, Points anchors, const AnchorLayout& layout, uint64_t seed)
    : anchors_(std::move(anchors)),
      axes_(principal_axes(comm, anchors_, {matching_axes, true, 2, random_key(seed, "batches.axes")})),
      matcher_(shorten(anchors_), layout),
      usual_value_(median_value(anchors_)) {}

Points FactorFitter::shorten(const Points& rows) const {
  Points centre(axes_.centre.size(), false);
  centre.append({axes_.centre});
  centre = kernels::multiply(centre, axes_.basis);
  std::vector<float> weights;
  for (const double spread : axes_.spread)
    weights.push_back(spread > 1e-7 * axes_.spread[0] ? static_cast<float>(std::pow(spread, -0.125)) : 0);
  Points scores = kernels::multiply(rows, axes_.basis);
  for (size_t row = 0; row < scores.size(); ++row) {
    const std::span<float> own = scores.values_of(row);
    kernels::add_scaled(own, -1, centre.values);
    std::ranges::transform(own, weights, own.begin(), std::multiplies());
    kernels::scale_to_length(own);
  }
  return scores;
}

bool FactorFitter::take_step(const Points& rows, const Matches& matches, std::span<float> factors) const {
  std::vector<float> of_rows(rows.size()), of_anchors(anchors_.size());
  for (const auto [row, anchor] : matches.pairs) ++of_rows[row], ++of_anchors[anchor];
  const std::vector<float> own = sum_of(rows, of_rows), theirs = sum_of(anchors_, of_anchors);
  std::vector<float> gap = theirs;
  kernels::add_scaled(gap, -1, own);
  // James and Stein's rule: the part of the gap that noise would give is left.
  const double noise = variance_within(rows, anchors_, matches.pairs) *
                       (kernels::dot(of_rows, of_rows) + kernels::dot(of_anchors, of_anchors));
  const double square = kernels::dot(gap, gap);
  if (square <= beyond_noise * noise) return false;
  const auto power = static_cast<float>(damping * matches.step * (1 - noise / square));
  const float prior = prior_values * usual_value_;
  for (size_t bin = 0; bin < gap.size(); ++bin) gap[bin] = (theirs[bin] + prior) / (own[bin] + prior);
  kernels::log_in_place(gap);
  kernels::scale(gap, power);
  kernels::exp_in_place(gap);
  std::ranges::transform(factors, gap, factors.begin(), std::multiplies());
  return true;
}

BatchFit FactorFitter::improve(const Points& rows, int32_t batch, std::span<float> factors, int steps) const {
  for (int step = 0; step < steps; ++step) {
    Points moved = rows;
    for (size_t row = 0; row < moved.size(); ++row) perturb_point(moved, row, factors);
    const Matches matches = matcher_.match(shorten(moved), batch);
    if (matches.pairs.empty() && step == 0) return BatchFit::apart;
    if (matches.pairs.empty() || !take_step(moved, matches, factors)) break;
  }
  return std::ranges::count(factors, 1.0F) == std::ssize(factors) ? BatchFit::alike : BatchFit::moved;
}

void perturb_point(Points& points, size_t row, std::span<const float> factors) {
  const std::span<float> values = points.values_of(row);
  std::ranges::transform(values, points[row].indices, values.begin(),
                         [&](float value, int32_t bin) { return value * factors[bin]; });
  kernels::scale_to_length(values);
}

void to_factors_of_counts(std::span<float> factors, const Metric& metric) {
  constexpr double most = 1e12;
  std::ranges::transform(factors, metric.alpha, factors.begin(), [&](double factor, double alpha) {
    return static_cast<float>(std::clamp(std::pow(factor, 2 / alpha), 1 / most, most));
  });
}

Points unit_rows(const Counts& counts, Metric metric) {
  metric.projection.reset();
  return Mapper(metric).map(counts);
}

}  // namespace aitch
