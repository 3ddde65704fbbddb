#include "tree/samples.hpp"

#include <cmath>
#include <numeric>

#include <cfloat>
#include "core/row_source.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "scores/cosines.hpp"
#include "scores/structure.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

constexpr size_t sampled_values = size_t{1} << 22, sampled_rows = 4000, fewest_sampled = 12, most_sampled = 500;
constexpr size_t most_tested_values = size_t{1} << 18;
constexpr size_t mixed_rows = 100, fewest_mixed = 10;

std::vector<double> totals_of(const Counts& rows) {
  std::vector<double> totals(rows.size());
  for (size_t row = 0; row < rows.size(); ++row) totals[row] = kernels::sum(rows[row].values);
  return totals;
}

double median_total(const Counts& rows) {
  std::vector<double> totals = totals_of(rows);
  std::ranges::nth_element(totals, totals.begin() + std::ssize(totals) / 2);
  return totals[totals.size() / 2];
}

/// Thins the rows until their totals are spread as those of `shallow` are. Values that are not `whole` are only scaled.
Counts thinned_like(const Counts& deep, const Counts& shallow, bool whole, uint64_t key) {
  const std::vector<double> totals = totals_of(deep);
  std::vector<double> goals = totals_of(shallow);
  std::ranges::sort(goals);
  std::vector<uint32_t> order = numbers_in({0, std::ssize(deep)});
  std::ranges::stable_sort(order, {}, [&](uint32_t row) { return totals[row]; });
  Counts thinned = deep;
  for (size_t place = 0; place < order.size(); ++place) {
    const uint32_t row = order[place];
    const double chance = goals[(2 * place + 1) * goals.size() / (2 * order.size())] / totals[row];
    if (chance >= 1) continue;
    RandomStream random(key, row);
    for (double& count : thinned.values_of(row)) count = whole ? random.binomial(count, chance) : count * chance;
    if (is_empty_row(thinned[row])) thinned.values_of(row)[random.below(deep[row].size())] = 1;
  }
  return canonical(thinned);
}

/// How well the other rows tell each row's side, by which side it is more like on average: 0 by chance, and 1 always.
/// The first half of the rows are one side.
double distinctness(const Points& rows) {
  const Points chords = squared_chords(rows);
  const size_t half = rows.size() / 2;
  std::vector<std::pair<double, bool>> leanings;
  for (size_t row = 0; row < rows.size(); ++row) {
    const auto mean_to = [&](size_t first) {
      const std::span<const float> side = chords[row].values.subspan(first, half);
      return std::accumulate(side.begin(), side.end(), 0.0) / static_cast<double>(half - (row - first < half ? 1 : 0));
    };
    leanings.emplace_back(mean_to(0) - mean_to(half), row < half);
  }
  std::ranges::sort(leanings);
  return 2.0 *
             static_cast<double>(
                 std::ranges::count(std::span(leanings).first(half), true, &std::pair<double, bool>::second)) /
             static_cast<double>(half) -
         1;
}

}  // namespace

ClusterSamples::ClusterSamples(const Context& context, const Graph& graph, const NodeCounts& counts,
                               const Groups& clusters)
    : counts_(counts), seed_(context.seed), rows_(clusters.count), sizes_(clusters.count) {
  const auto phase = context.monitor.phase("sample");
  const size_t each = std::clamp(std::min(sampled_values / counts.per_row, sampled_rows) / clusters.count,
                                 fewest_sampled, most_sampled);
  for (const int32_t cluster : clusters.of_node) ++sizes_[cluster];
  context.comm.sum_in_place(sizes_);
  struct Drawn {
    int64_t cluster, node;
    double lot;
  };
  std::vector<Drawn> drawn;
  const uint64_t key = random_key(context.seed, "atlas.cluster sample");
  for (int64_t node = graph.mine.first; const int32_t cluster : clusters.of_node) {
    const double lot = row_lottery(key, node);
    if (lot * static_cast<double>(sizes_[cluster]) < 2.0 * static_cast<double>(each) + 40)
      drawn.push_back({cluster, node, lot});
    ++node;
  }
  drawn = context.comm.concatenate(drawn);
  std::ranges::stable_sort(drawn, {}, [](const Drawn& one) { return std::pair(one.cluster, one.lot); });
  std::vector<int64_t> nodes, ends(clusters.count + 1);
  for (const Drawn& one : drawn) {
    if (nodes.size() - ends[one.cluster] < each) nodes.push_back(one.node);
    ends[one.cluster + 1] = std::ssize(nodes);
  }
  const Counts all = counts.of(nodes).with_layout(true);
  for (size_t cluster = 0; cluster < clusters.count; ++cluster) {
    rows_[cluster] = all.slice({ends[cluster], ends[cluster + 1]});
    depths_.push_back(median_total(rows_[cluster]));
  }
  distances_ = measure_distances();
}

void ClusterSamples::merge(std::span<const int32_t> numbers) {
  std::vector<std::vector<int32_t>> members(std::ranges::max(numbers) + 1);
  for (int32_t cluster = 0; cluster < numbers.size(); ++cluster) members[numbers[cluster]].push_back(cluster);
  std::vector<Counts> rows;
  std::vector<int64_t> sizes;
  depths_.clear();
  for (const std::vector<int32_t>& some : members) {
    rows.push_back(draw(some, most_sampled));
    sizes.push_back(static_cast<int64_t>(size_of(some)));
    depths_.push_back(median_total(rows.back()));
    for (const int32_t cluster : some) rows_[cluster] = {};
  }
  rows_ = std::move(rows);
  sizes_ = std::move(sizes);
  distances_ = measure_distances();
}

double ClusterSamples::size_of(std::span<const int32_t> clusters) const {
  double size = 0;
  for (const int32_t cluster : clusters) size += static_cast<double>(sizes_[cluster]);
  return size;
}

double ClusterSamples::log_depth(std::span<const int32_t> clusters) const {
  double sum = 0;
  for (const int32_t cluster : clusters) sum += static_cast<double>(sizes_[cluster]) * std::log(depths_[cluster]);
  return sum / size_of(clusters);
}

Counts ClusterSamples::draw(std::span<const int32_t> clusters, size_t most) const {
  std::vector<std::tuple<double, int32_t, size_t>> turns;
  for (const int32_t cluster : clusters) {
    for (size_t row = 0; row < rows_[cluster].size(); ++row)
      turns.emplace_back((static_cast<double>(row) + 0.5) / static_cast<double>(sizes_[cluster]), cluster, row);
  }
  std::ranges::sort(turns);
  turns.resize(std::min(most, turns.size()));
  Counts drawn(rows_[clusters[0]].bins, true);
  for (const auto& [turn, cluster, row] : turns) drawn.append(rows_[cluster][row]);
  return drawn;
}

Distances ClusterSamples::measure_distances() const {
  const size_t bins = rows_[0].bins;
  Counts pooled(bins, true);
  std::vector<double> sums(bins);
  for (const Counts& rows : rows_) {
    for (size_t row = 0; row < rows.size(); ++row) {
      const RowView<double> counts = rows[row];
      const double scale = 1 / kernels::sum(counts.values);
      for (size_t entry = 0; entry < counts.size(); ++entry) {
        double& sum = sums[counts.indices[entry]];
        if (sum == 0) pooled.indices.push_back(counts.indices[entry]);
        sum += std::max(scale * counts.values[entry], DBL_MIN);
      }
    }
    const std::span<int32_t> used = std::span(pooled.indices).subspan(pooled.values.size());
    std::ranges::sort(used);
    for (const int32_t bin : used) pooled.values.push_back(std::exchange(sums[bin], 0));
    pooled.offsets.push_back(std::ssize(pooled.values));
  }
  const Points chords = squared_chords(Mapper(counts_.metric).map(pooled));
  Distances distances(chords.bins, false);
  distances.values.assign(chords.values.begin(), chords.values.end());
  return distances;
}

std::optional<bool> ClusterSamples::have_structure(std::span<const int32_t> some, std::span<const int32_t> others,
                                                   bool thinly_tied) const {
  constexpr double least_share = 0.125, uneven_depth = 1.25;
  constexpr size_t few_rows = 80, times_more = 4;
  // Among long rows a sample is too small to show a slight difference, and noise at one depth never has a thin place.
  if (thinly_tied && are_long() && std::abs(log_depth(some) - log_depth(others)) < std::log(uneven_depth)) return true;
  const auto test = [&](size_t wanted, double share) {
    const auto part = static_cast<size_t>(std::round(share * static_cast<double>(wanted)));
    Counts first = draw(some, std::max<size_t>(part, 1)), second = draw(others, std::max<size_t>(wanted - part, 1));
    if (median_total(first) < median_total(second)) std::swap(first, second);
    // The test compares rows of like totals, so it would miss any difference between sides whose totals do not overlap.
    first = thinned_like(first, second, counts_.whole, random_key(seed_, "atlas.thinning"));
    first.append(second);
    return test_structure(first, counts_.metric, seed_);
  };
  // Plain structure shows in a few rows, among which a small side gets more than its share.
  const double size = size_of(some) + size_of(others), share = size_of(some) / size;
  Structure found = test(few_rows, std::clamp(share, least_share, 1 - least_share));
  if (found.rows == 0) return std::nullopt;
  const size_t most = std::clamp(most_tested_values / counts_.per_row, 2 * few_rows, 2 * most_sampled);
  for (size_t wanted = few_rows; found.is_absent() && wanted < most && static_cast<double>(wanted) < size;) {
    wanted = std::min(times_more * wanted, most);
    found = test(wanted, share);
  }
  return !found.is_absent();
}

bool ClusterSamples::differ_only_in_depth(int32_t deep, int32_t shallow) const {
  constexpr double mixed_below = 0.4;  // of the distinctness that they had
  const size_t count = std::min({mixed_rows, rows_[deep].size(), rows_[shallow].size()});
  if (!counts_.whole || count < fewest_mixed) return false;
  const Counts theirs = draw({&shallow, 1}, count), ours = draw({&deep, 1}, count);
  const auto beside_theirs = [&](Counts rows) {
    rows.append(theirs);
    return distinctness(Mapper(counts_.metric).map(rows));
  };
  return beside_theirs(thinned_like(ours, theirs, true, random_key(seed_, "atlas.thinning"))) <
         mixed_below * beside_theirs(ours);
}

}  // namespace aitch
