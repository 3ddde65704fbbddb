#include "metric/learn/split_trial.hpp"

#include <cmath>
#include <numeric>

#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "simplex/aitchison.hpp"

namespace aitch {
namespace {

/// Row totals whose logarithms vary less than this are equal but for rounding, as when rows come normalised.
constexpr double least_spread_of_totals = 0.01;

/// Appends the entries of one side, each at its bin's `place`. Sides are random, so nothing branches on them.
template <class T>
void append_side(RowView<T> row, const std::vector<uint8_t>& sides, size_t side, auto place, Rows<T>& rows) {
  size_t end = rows.values.size();
  rows.values.resize(end + row.size());
  if (row.sparse) rows.indices.resize(end + row.size());
  for (size_t entry = 0; entry < row.size(); ++entry) {
    rows.values[end] = row.values[entry];
    if (row.sparse) rows.indices[end] = place(row.indices[entry]);
    end += sides[row.bin(entry)] == side ? 1 : 0;
  }
  rows.values.resize(end);
  if (!row.sparse) return;
  rows.indices.resize(end);
  rows.offsets.push_back(static_cast<int64_t>(end));
}

void append_masked(RowView<double> row, const std::vector<uint8_t>& sides, size_t side, Counts& counts) {
  if (!row.sparse) {
    const std::span<double> values = counts.append_like(row);
    for (size_t bin = 0; bin < row.size(); ++bin) values[bin] = row.values[bin] * (sides[bin] == side ? 1.0 : 0.0);
    return;
  }
  append_side(row, sides, side, std::identity(), counts);
}

std::vector<double> column_means(const Points& points, const std::vector<int32_t>& multiples) {
  std::vector<double> means(points.bins);
  const double total = std::accumulate(multiples.begin(), multiples.end(), 0.0);
  for (size_t row = 0; row < points.size(); ++row) {
    const PointView point = points[row];
    const double share = multiples[row] / total;
    if (point.sparse) {
      for (size_t entry = 0; entry < point.size(); ++entry) means[point.indices[entry]] += share * point.values[entry];
    } else {
      for (size_t bin = 0; bin < point.size(); ++bin) means[bin] += share * point.values[bin];
    }
  }
  return means;
}

/// For each bin, the covariance of a point's value with the mean value of its neighbours.
std::vector<double> neighbor_covariance(const Points& points, const NearestLists& lists) {
  std::vector<double> products(points.bins);
  std::vector<float> around(points.bins);
  for (size_t row = 0; row < points.size(); ++row) {
    const PointView point = points[row];
    // Only this point's bins are read, so only they need clearing.
    if (!point.sparse) std::ranges::fill(around, 0.0F);
    for (const int32_t bin : point.indices) around[bin] = 0;
    for (const int32_t neighbor : lists.of(row)) {
      const PointView other = points[neighbor];
      if (!other.sparse) kernels::add_scaled(around, 1.0F, other.values);
      for (size_t entry = 0; entry < other.indices.size(); ++entry) around[other.indices[entry]] += other.values[entry];
    }
    for (size_t entry = 0; entry < point.size(); ++entry) {
      products[point.bin(entry)] += point.values[entry] * around[point.bin(entry)];
    }
  }
  const std::vector<double> own = column_means(points, std::vector<int32_t>(points.size(), 1));
  const std::vector<double> theirs = column_means(points, lists.appearances());
  const auto pairs = static_cast<double>(lists.members.size());
  for (size_t bin = 0; bin < points.bins; ++bin) products[bin] = products[bin] / pairs - own[bin] * theirs[bin];
  return products;
}

/// The sum of those over the bins, which takes no more than reading each neighbour.
double total_neighbor_covariance(const Points& points, const NearestLists& lists) {
  if (!points.sparse) return kernels::sum(neighbor_covariance(points, lists));
  double products = 0;
  std::vector<float> own(points.bins);
  for (size_t row = 0; row < points.size(); ++row) {
    const PointView point = points[row];
    for (size_t entry = 0; entry < point.size(); ++entry) own[point.indices[entry]] = point.values[entry];
    for (const int32_t neighbor : lists.of(row)) products += kernels::sparse_dot(points[neighbor], own);
    for (const int32_t bin : point.indices) own[bin] = 0;
  }
  return products / static_cast<double>(lists.members.size()) -
         kernels::dot(column_means(points, std::vector<int32_t>(points.size(), 1)),
                      column_means(points, lists.appearances()));
}

double neighbor_correlation(std::vector<double> values, const std::array<NearestLists, 2>& lists) {
  const auto size = static_cast<double>(values.size());
  std::vector<double> around(values.size());
  for (const NearestLists& half : lists) {
    for (size_t row = 0; row < values.size(); ++row) {
      for (const int32_t neighbor : half.of(row)) around[row] += values[neighbor];
    }
  }
  for (std::vector<double>* series : {&values, &around}) {
    const double mean = kernels::sum(*series) / size;
    for (double& value : *series) value -= mean;
  }
  const double own = std::sqrt(kernels::dot(values, values)), theirs = std::sqrt(kernels::dot(around, around));
  if (own < least_spread_of_totals * std::sqrt(size) || theirs == 0) return 0;
  return kernels::dot(values, around) / (own * theirs);
}

}  // namespace

SplitTrial::SplitTrial(const Counts& rows, uint64_t key) : place_in_half_(rows.bins), weights_(rows.size()) {
  std::vector<uint8_t> sides(rows.bins);
  for (const int64_t bin : sample_without_replacement(static_cast<int64_t>(rows.bins), rows.bins / 2, key)) {
    sides[bin] = 1;
  }
  for (size_t bin = 0; bin < rows.bins; ++bin) {
    std::vector<int32_t>& bins = halves_[sides[bin]].bins;
    place_in_half_[bin] = static_cast<int32_t>(bins.size());
    bins.push_back(static_cast<int32_t>(bin));
  }
  for (Half& half : halves_) {
    half.counts = Counts(rows.bins, rows.sparse);
    half.counts.reserve(rows.values.size());
    half.roots = Points(half.bins.size(), rows.sparse);
    half.roots.reserve(rows.sparse ? rows.values.size() : rows.size() * half.bins.size() + rows.bins);
  }

  std::vector<double> shares;
  std::vector<float> roots;
  for (size_t number = 0; number < rows.size(); ++number) {
    const RowView<double> row = rows[number];
    shares.resize(row.size());
    close(row.values, shares);
    std::array<double, 2> masses{};
    for (size_t entry = 0; entry < row.size(); ++entry) masses[sides[row.bin(entry)]] += shares[entry];
    weights_[number] = 4 * masses[0] * masses[1];
    if (weights_[number] == 0) continue;
    members_.push_back(number);
    // By way of the largest value, since the total itself may overflow.
    log_totals_.push_back(std::log(kernels::maximum(row.values)) - std::log(kernels::maximum(shares)));
    roots.resize(row.size());
    kernels::root_of_share(shares, 1, roots);
    const auto place = [&](int32_t bin) { return place_in_half_[bin]; };
    for (size_t side = 0; side < 2; ++side) {
      append_masked(row, sides, side, halves_[side].counts);
      append_side(PointView{roots, row.indices, row.sparse}, sides, side, place, halves_[side].roots);
    }
  }
  if (!playable()) std::ranges::fill(weights_, 0);
}

/// The same points without the other half's bins, which are all zero.
Points SplitTrial::narrowed(const Points& points, const Half& half) const {
  if (points.sparse) {
    Points narrow = points;
    narrow.bins = half.bins.size();
    for (int32_t& bin : narrow.indices) bin = place_in_half_[bin];
    return narrow;
  }
  Points narrow(half.bins.size(), false);
  narrow.values.resize(points.size() * narrow.bins);
  for (size_t row = 0; row < points.size(); ++row) {
    const std::span<const float> wide = points[row].values;
    std::ranges::transform(half.bins, narrow.values_of(row).begin(), [&](int32_t bin) { return wide[bin]; });
  }
  return narrow;
}

std::vector<int32_t> SplitTrial::nearest(const TrialMetric& tried, size_t count, Slice slice) const {
  std::vector<int32_t> members;
  const int64_t rows = std::ssize(members_);
  const Range lists = slice.of(playable() ? 2 * rows : 0);
  for (int64_t side = 0; side < 2; ++side) {
    const Range asked{std::max<int64_t>(lists.first - side * rows, 0), std::min(lists.end - side * rows, rows)};
    if (asked.first >= asked.end) continue;
    Points points = tried.map(halves_[side].counts);
    if (tried.keeps_bins) points = narrowed(points, halves_[side]);
    const NearestLists found = nearest_within(points, tried.distance, count, asked);
    members.insert(members.end(), found.members.begin(), found.members.end());
  }
  return members;
}

std::array<NearestLists, 2> SplitTrial::lists_of_halves(std::span<const int32_t> members) const {
  const auto middle = members.begin() + std::ssize(members) / 2;
  const size_t count = members.size() / (2 * members_.size());
  return {{{count, {members.begin(), middle}}, {count, {middle, members.end()}}}};
}

std::vector<int32_t> SplitTrial::search(const TrialMetric& tried, Slice slice) const {
  return nearest(tried, neighbors, slice);
}

std::vector<int32_t> SplitTrial::search_widely(const TrialMetric& tried, Slice slice) const {
  return nearest(tried, std::max(neighbors, members_.size() / 50), slice);
}

TrialScores SplitTrial::tally(const TrialMetric& /*tried*/, std::span<const int32_t> members) const {
  TrialScores scores{std::vector<double>(weights_.size()), weights_};
  if (!playable()) return scores;
  const std::array lists = lists_of_halves(members);
  const std::array appearances{lists[0].appearances(), lists[1].appearances()};
  for (size_t member = 0; member < members_.size(); ++member) {
    int64_t shared = 0, popularity = 0;
    for (const int32_t neighbor : lists[0].of(member)) {
      shared += std::ranges::count(lists[1].of(member), neighbor);
      popularity += appearances[1][neighbor];
    }
    for (const int32_t neighbor : lists[1].of(member)) popularity += appearances[0][neighbor];
    const double by_chance = static_cast<double>(popularity) / static_cast<double>(2 * members_.size());
    scores.values[members_[member]] = (static_cast<double>(shared) - by_chance) / neighbors;
  }
  for (size_t side = 0; side < 2; ++side) {
    scores.prediction += total_neighbor_covariance(halves_[side].roots, lists[1 - side]);
  }
  scores.total_tracking = neighbor_correlation(log_totals_, lists);
  return scores;
}

BinMoments SplitTrial::moments(std::span<const int32_t> members) const {
  BinMoments moments{std::vector<double>(place_in_half_.size()), std::vector<double>(place_in_half_.size())};
  if (!playable()) return moments;
  const std::array lists = lists_of_halves(members);
  NearestLists themselves{1, std::vector<int32_t>(members_.size())};
  std::iota(themselves.members.begin(), themselves.members.end(), 0);
  for (size_t side = 0; side < 2; ++side) {
    const Half& half = halves_[side];
    const std::vector<double> variance = neighbor_covariance(half.roots, themselves);
    const std::vector<double> covariance = neighbor_covariance(half.roots, lists[1 - side]);
    for (size_t place = 0; place < half.bins.size(); ++place) {
      moments.variance[half.bins[place]] = variance[place];
      moments.covariance[half.bins[place]] = covariance[place];
    }
  }
  return moments;
}

}  // namespace aitch
