#include "scores/structure.hpp"

#include <array>
#include <numeric>

#include "kernels/elementwise.hpp"
#include "kernels/panel.hpp"
#include "kernels/random.hpp"
#include "kernels/select.hpp"

namespace aitch {
namespace {

constexpr size_t stratum_rows = 10, fewest_tested = 20, most_tested = 1000;
constexpr size_t near_rows = 5;
constexpr int power_steps = 25;

/// Turns each bin's values round within each stratum, by a random step of its own.
Points shuffled(const Points& rows, uint64_t key) {
  Points result(rows.bins, true);
  for (size_t first = 0; first < rows.size(); first += stratum_rows) {
    std::array<std::vector<std::pair<int32_t, float>>, stratum_rows> targets;
    for (size_t i = 0; i < stratum_rows; ++i) {
      const PointView row = rows[first + i];
      std::array<int64_t, stratum_rows> merged;
      std::ranges::transform(targets, merged.begin(), [](const auto& target) { return std::ssize(target); });
      for (size_t entry = 0; entry < row.size(); ++entry) {
        const size_t step = mix(key + first * max_bins + row.indices[entry]) % stratum_rows;
        targets[(i + step) % stratum_rows].emplace_back(row.indices[entry], row.values[entry]);
      }
      for (size_t j = 0; j < stratum_rows; ++j) std::ranges::inplace_merge(targets[j], targets[j].begin() + merged[j]);
    }
    for (const auto& entries : targets) {
      for (const auto& [bin, value] : entries) {
        result.indices.push_back(bin);
        result.values.push_back(value);
      }
      result.offsets.push_back(std::ssize(result.values));
      kernels::scale_to_length(result.values_of(result.size() - 1));
    }
  }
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
  const Codes codes = quantize(rows);
  const Panel panel(codes, Range{0, static_cast<int64_t>(count)});
  Points cosines = Points::zeros(count, count);
  Buffer<int32_t> gaps;
  for (size_t row = 0; row < count; ++row) {
    const size_t line = row % Panel::max_queries;
    if (line == 0) panel.gaps(codes, batch_at(row, Panel::max_queries, count), gaps);
    std::copy_n(&gaps[line * panel.stride()], count, cosines.values_of(row).data());
  }
  centre_within_strata(cosines);
  cosines = cosines.transposed();
  centre_within_strata(cosines);
  std::vector<float> scales;
  for (size_t row = 0; row < count; ++row) scales.push_back(1 / std::sqrt(std::max(1.0F, -cosines[row].values[row])));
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

}  // namespace

bool Structure::is_absent() const {
  // On draws from one multinomial, of 3 to 10,000 bins, the ratios stay below these.
  const double noise = 1 / std::sqrt(static_cast<double>(rows));
  return rows > 0 && closeness < 1.03 + noise && main_trend < 1 + 4.5 * noise;
}

Structure test_structure(const Context& context, const Shard& rows) {
  if (rows.total() < fewest_tested) return {};
  const auto phase = context.monitor.phase("structure");
  Communicator& comm = context.comm;
  const uint64_t key = random_key(context.seed, "atlas.structure");
  const size_t count = std::min<size_t>(rows.total(), most_tested) / stratum_rows * stratum_rows;
  const std::vector<int64_t> positions = sample_without_replacement(rows.total(), count, key);
  std::vector<float> totals(count);
  fetch<float>(comm, rows.positions, rows.log_totals, positions, totals);
  std::vector<uint32_t> order = numbers_in({0, static_cast<int64_t>(count)});
  std::ranges::stable_sort(order, {}, [&](uint32_t i) { return totals[i]; });
  const Points sample = replicate_rows(comm, rows, positions).take(order).with_layout(true);

  std::vector<std::array<double, 2>> signs;
  if (comm.is_root()) signs.push_back(signs_of_structure(sample, key));
  if (comm.rank() + 1 == comm.size()) signs.push_back(signs_of_structure(shuffled(sample, key), key));
  signs = comm.concatenate(signs);
  const auto ratio = [&](size_t sign) { return (signs[0][sign] + 1e-9) / (signs[1][sign] + 1e-9); };
  return {static_cast<int64_t>(count), ratio(0), ratio(1)};
}

}  // namespace aitch
