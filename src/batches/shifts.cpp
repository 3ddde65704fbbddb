#include "batches/shifts.hpp"

#include <numeric>

#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "similarity/grouping.hpp"

namespace aitch {
namespace {

constexpr size_t rows_per_region = 30, most_regions = 48, most_values = size_t{1} << 22;
constexpr float softness = 0.1F;  // a row belongs e times less to a region whose centre's cosine is lower by this

Points dense_parts_of(const Similarity& similarity, const Points& points, size_t width) {
  Points parts(width, false);
  parts.reserve(points.size() * width);
  for (size_t row = 0; row < points.size(); ++row) {
    for (const std::span<const float> part : similarity.dense_parts(points[row].values))
      parts.values.insert(parts.values.end(), part.begin(), part.end());
  }
  return parts;
}

}  // namespace

Shifts::Shifts(const Points& leading_scores, size_t width, int64_t rows, size_t batches, uint64_t seed)
    : shifts_(std::max<size_t>(width, 1), false) {
  const size_t count =
      std::min({rows / rows_per_region + 1, most_regions, divide_up(most_values, batches * shifts_.bins)});
  centres_ = group_rows(leading_scores, count, random_key(seed, "batches.regions")).centres;
}

Shifts::Shifts(const NamedArrays& stored) : centres_(stored.matrix("regions")), shifts_(stored.matrix("shifts")) {}

void Shifts::store(NamedArrays& stored) const {
  stored.put_matrix("regions", centres_);
  stored.put_matrix("shifts", shifts_);
}

size_t Shifts::width_of(const Similarity& similarity, PointView point) {
  const auto [first, second] = similarity.dense_parts(point.values);
  return first.size() + second.size();
}

std::vector<float> Shifts::memberships(PointView leading_scores) const {
  std::vector<float> shares(centres_.size());

  for (size_t region = 0; region < shares.size(); ++region)
    shares[region] = kernels::dot(leading_scores.values, centres_[region].values) / softness;
  kernels::exp_in_place(shares);
  kernels::scale(shares, 1 / std::accumulate(shares.begin(), shares.end(), 0.0F));
  return shares;
}

void Shifts::fit(const Similarity& similarity, const PlacedRows& sample, double share, const Points& anchors,
                 const Matches& matches, bool known_to_differ) {
  const size_t regions = centres_.size(), first = shifts_.size();
  shifts_.values.resize((first + regions) * shifts_.bins, 0);
  if (matches.pairs.empty() || width_of(similarity, anchors[0]) == 0) return;
  const Points own = dense_parts_of(similarity, sample.points, shifts_.bins),
               theirs = dense_parts_of(similarity, anchors, shifts_.bins);
  Points belonging(regions, false);
  for (size_t row = 0; row < own.size(); ++row) belonging.append({memberships(sample.leading_scores[row])});
  Points of_rows = Points::zeros(own.size(), regions), of_anchors = Points::zeros(theirs.size(), regions);
  double variance = 0;
  for (const auto [row, anchor] : matches.pairs) {
    kernels::add_scaled(of_rows.values_of(row), 1, belonging[row].values);
    kernels::add_scaled(of_anchors.values_of(anchor), 1, belonging[row].values);
    const std::span<const float> one = own[row].values, other = theirs[anchor].values;
    variance += (kernels::dot(one, one) + kernels::dot(other, other)) / 2 - kernels::dot(one, other);
  }
  variance /= static_cast<double>(matches.pairs.size());
  of_rows = of_rows.transposed(), of_anchors = of_anchors.transposed(), belonging = belonging.transposed();
  Points gaps = kernels::multiply(of_anchors, theirs);
  kernels::add_scaled(gaps.values, -1, kernels::multiply(of_rows, own).values);

  std::vector<double> noise(regions);
  for (size_t region = 0; region < regions; ++region) {
    noise[region] = variance * (kernels::dot(of_rows[region].values, of_rows[region].values) +
                                kernels::dot(of_anchors[region].values, of_anchors[region].values));
  }
  if (!known_to_differ &&
      kernels::dot(gaps.values, gaps.values) <= beyond_noise * std::reduce(noise.begin(), noise.end()))
    return;
  const auto sum_of = [](PointView line) { return std::reduce(line.values.begin(), line.values.end()); };
  for (size_t region = 0; region < regions; ++region) {
    // What looks like noise is still a real gap between the sampled rows, but not between the others.
    const double square = kernels::dot(gaps[region].values, gaps[region].values);
    const double trust = square > 0 ? std::max(0.0, 1 - (1 - share) * noise[region] / square) : 0;
    // Each row also counts as a pair with no gap, so that a region whose rows have few partners moves little.
    const double pairs = sum_of(of_rows[region]) + sum_of(belonging[region]);
    kernels::add_scaled(shifts_.values_of(first + region), static_cast<float>(matches.step * trust / pairs),
                        gaps[region].values);
  }
}

bool Shifts::moves(size_t batch) const {
  const size_t count = centres_.size() * shifts_.bins;
  return std::ranges::count(std::span(shifts_.values).subspan(batch * count, count), 0.0F) < count;
}

void Shifts::apply(const Similarity& similarity, size_t batch, PointView leading_scores, std::span<float> point) const {
  constexpr float negligible = 1e-3F;
  const auto [first, second] = similarity.dense_parts(point);
  const auto square = [&, first = first, second = second] {
    return kernels::dot(first, first) + kernels::dot(second, second);
  };
  const float before = square();
  const std::vector<float> shares = memberships(leading_scores);
  for (size_t region = 0; region < shares.size(); ++region) {
    if (shares[region] < negligible) continue;
    const std::span<const float> shift = shifts_[batch * shares.size() + region].values;
    kernels::add_scaled(first, shares[region], shift.first(first.size()));
    kernels::add_scaled(second, shares[region], shift.last(second.size()));
  }
  const float after = square();
  for (const std::span<float> part : {first, second}) kernels::scale(part, after > 0 ? std::sqrt(before / after) : 0);
}

}  // namespace aitch
