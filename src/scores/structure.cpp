#include "scores/structure.hpp"

#include <array>
#include <numeric>

#include "core/row_source.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "kernels/select.hpp"
#include "scores/cosines.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

constexpr size_t stratum_rows = 10, fewest_tested = 20, most_tested = 1000;
constexpr size_t near_rows = 5;
constexpr int power_steps = 25;

/// Turns each bin's values round within each stratum, by a random step of its own.
Points shuffled(const Points& rows, uint64_t key) {
  Points by_bin = rows.transposed();
  for (size_t bin = 0; bin < rows.bins; ++bin) {
    for (int32_t& row : std::span(by_bin.indices).subspan(by_bin.offsets[bin], by_bin[bin].size())) {
      const size_t first = row - row % stratum_rows;
      row = static_cast<int32_t>(first + (row + mix(key + first * max_bins + bin) % stratum_rows) % stratum_rows);
    }
  }
  Points result = by_bin.transposed();
  for (size_t row = 0; row < result.size(); ++row) kernels::scale_to_length(result.values_of(row));
  return result;
}

void centre_within_strata(Points& square) {
  for (size_t first = 0; first < square.size(); first += stratum_rows) {
    std::vector<float> mean(square.bins);
    for (size_t i = 0; i < stratum_rows; ++i) kernels::add_scaled(mean, 1.0F / stratum_rows, square[first + i].values);
    for (size_t i = 0; i < stratum_rows; ++i) kernels::add_scaled(square.values_of(first + i), -1, mean);
  }
}

/// The cosines between rows, each less its stratum's mean; 0 within a stratum. Centring the squared distances on both
/// sides gives the inner products.
Points cosines_across_strata(const Points& rows) {
  const size_t count = rows.size();
  Points cosines = squared_chords(rows);
  centre_within_strata(cosines);
  cosines = cosines.transposed();
  centre_within_strata(cosines);
  std::vector<float> scales;
  for (size_t row = 0; row < count; ++row) scales.push_back(1 / std::sqrt(std::max(1e-9F, -cosines[row].values[row])));
  for (size_t row = 0; row < count; ++row) {
    const std::span<float> line = cosines.values_of(row);
    for (size_t other = 0; other < count; ++other) line[other] *= -scales[row] * scales[other];
    std::ranges::fill(line.subspan(row / stratum_rows * stratum_rows, stratum_rows), 0.0F);
  }
  return cosines;
}

/// The mean cosine to the nearest rows, and the largest eigenvalue of all the cosines.
std::array<double, 2> signs_of_structure(const Points& rows, uint64_t key) {
  const Points cosines = cosines_across_strata(rows);
  double near = 0, largest = 0;
  for (size_t row = 0; row < rows.size(); ++row) {
    std::array<float, near_rows> best;
    std::ranges::partial_sort_copy(cosines[row].values, best, std::greater());
    near += std::accumulate(best.begin(), best.end(), 0.0);
  }
  std::vector<float> vector(rows.size()), image(rows.size());
  RandomStream(key, 0).fill_normal(vector);
  for (int step = 0; step < power_steps; ++step) {
    for (size_t row = 0; row < rows.size(); ++row) image[row] = kernels::dot(cosines[row].values, vector);
    largest = kernels::scale_to_length(image);
    vector.swap(image);
  }
  return {near, largest};
}

/// How often two bins meet in a row that have met in another, with less weight for common bins; and the variance that
/// chance would give that sum.
std::pair<double, double> repeated_pairs(const Counts& rows) {
  constexpr size_t most_paired = 30;  // of a row's bins
  std::vector<double> users(rows.bins);
  for (const int32_t bin : rows.indices) ++users[bin];
  std::vector<std::pair<int32_t, int32_t>> pairs;
  for (size_t row = 0; row < rows.size(); ++row) {
    const std::span<const int32_t> bins = rows[row].indices.last(std::min(most_paired, rows[row].size()));
    for (size_t i = 0; i < bins.size(); ++i) {
      for (const int32_t other : bins.first(i)) pairs.emplace_back(bins[i], other);
    }
  }
  std::ranges::sort(pairs);
  double sum = 0, variance = 0;
  for (size_t i = 1, earlier = 0; i < pairs.size(); ++i) {
    earlier = pairs[i] == pairs[i - 1] ? earlier + 1 : 0;
    const double weight = static_cast<double>(earlier) / std::sqrt(users[pairs[i].first] * users[pairs[i].second]);
    sum += weight;
    variance += weight * weight;
  }
  return {sum, variance};
}

/// Short texts are too sparse for their nearest rows to show much. But they repeat their words more often or less than
/// chance would, or their pairs of words more often.
bool differ_in_repeats(const Counts& rows, const Counts& dealt) {
  const auto used = static_cast<double>(rows.values.size()), by_chance = static_cast<double>(dealt.values.size());
  if (std::abs(used - by_chance) > 0.01 * by_chance + 4 * std::sqrt(2 * kernels::sum(dealt.values) - used - by_chance))
    return true;
  const auto [pairs, variance] = repeated_pairs(rows);
  const auto [chance_pairs, chance_variance] = repeated_pairs(dealt);
  return pairs > 1.1 * chance_pairs + 4 * std::sqrt(variance + chance_variance);
}

}  // namespace

bool Structure::is_absent() const {
  // On draws from one multinomial, of 3 to 10,000 bins, the ratios stay below these.
  const double noise = 1 / std::sqrt(static_cast<double>(rows));
  return rows > 0 && !repeats && closeness < (dealt ? 1 : 1.03) + noise && main_trend < 1 + 4.5 * noise;
}

Counts dealt_anew(const Counts& counts, RandomStream random) {
  Counts dealt(counts.bins, true);
  for (size_t i = 0; i < counts.size(); ++i) {
    for (size_t entry = 0; entry < counts[i].size(); ++entry) {
      dealt.indices.insert(dealt.indices.end(), static_cast<size_t>(std::ceil(counts[i].values[entry])),
                           static_cast<int32_t>(counts[i].bin(entry)));
    }
    dealt.offsets.push_back(std::ssize(dealt.indices));
  }
  dealt.values.assign(dealt.indices.size(), 1);
  for (size_t left = dealt.indices.size(); left > 1; --left)
    std::swap(dealt.indices[left - 1], dealt.indices[random.below(left)]);
  return canonical(dealt);
}

Structure test_structure(const Counts& rows, const Metric& metric, uint64_t seed) {
  constexpr double few_counts = 100;
  if (rows.size() < fewest_tested) return {};
  const uint64_t key = random_key(seed, "atlas.structure");
  std::vector<int64_t> order = sample_without_replacement(
      std::ssize(rows), std::min(rows.size(), most_tested) / stratum_rows * stratum_rows, key);
  std::vector<double> totals(rows.size());
  for (const int64_t row : order) totals[row] = kernels::sum(rows[row].values);
  std::ranges::stable_sort(order, {}, [&](int64_t row) { return totals[row]; });
  const Counts sample = rows.take(order).with_layout(true);
  const bool dealt = kernels::sum(totals) <= few_counts * static_cast<double>(sample.size()) &&
                     kernels::summarize(sample.values, {}).whole &&
                     sample.values.size() * 4 < sample.size() * sample.bins;
  Mapper mapper(metric);
  const Counts by_chance = dealt ? dealt_anew(sample, RandomStream(key, 1)) : Counts();
  const Points points = mapper.map(sample).with_layout(true);
  const auto own = signs_of_structure(points, key);
  const auto others = signs_of_structure(dealt ? mapper.map(by_chance).with_layout(true) : shuffled(points, key), key);
  return {std::ssize(sample), (own[0] + 1e-9) / (others[0] + 1e-9), (own[1] + 1e-9) / (others[1] + 1e-9), dealt,
          dealt && differ_in_repeats(sample, by_chance)};
}

}  // namespace aitch
