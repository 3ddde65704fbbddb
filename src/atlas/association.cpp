#include "atlas/association.hpp"

#include <cmath>
#include <numeric>

namespace aitch {
namespace {

constexpr double fewest_rows_per_group = 3;  // with smaller groups, chance alone explains too much

double total_of(std::span<const int64_t> counts) { return std::reduce(counts.begin(), counts.end(), 0.0); }

/// `between` of `whole` variation lies between groups of these sizes. Random groups would hold (groups - 1) / (rows -
/// 1).
double beyond_chance(double between, double whole, std::span<const int64_t> group_sizes) {
  const double rows = total_of(group_sizes);
  const auto groups = static_cast<double>(group_sizes.size() - std::ranges::count(group_sizes, 0));
  if (groups < 2 || rows < fewest_rows_per_group * groups || whole <= 1e-9 * rows) return 0;
  const double chance = (groups - 1) / (rows - 1);
  return std::clamp((between / whole - chance) / (1 - chance), 0.0, 1.0);
}

/// `squares` sums each cell's square over the size of its group.
double tau(double squares, std::span<const int64_t> group_sizes, std::span<const int64_t> explained_sizes) {
  const double rows = total_of(group_sizes);
  double ungrouped = 0;
  for (const double size : explained_sizes) ungrouped += size * size / std::max(rows, 1.0);
  return beyond_chance(squares - ungrouped, rows - ungrouped, group_sizes);
}

}  // namespace

CrossTable::CrossTable(Communicator& comm, std::span<const int32_t> clusters, size_t count, const RowColumn& column)
    : width_(column.categories.size()), rows_(count * width_), cluster_sizes_(count), category_sizes_(width_) {
  for (size_t row = 0; row < clusters.size(); ++row) {
    if (clusters[row] >= 0 && column.codes[row] >= 0) ++rows_[clusters[row] * width_ + column.codes[row]];
  }
  comm.sum_in_place(rows_);
  for (size_t cell = 0; cell < rows_.size(); ++cell) {
    cluster_sizes_[cell / width_] += rows_[cell];
    category_sizes_[cell % width_] += rows_[cell];
  }
}

double CrossTable::strength() const {
  double by_cluster = 0, by_category = 0;
  for (size_t cell = 0; cell < rows_.size(); ++cell) {
    if (rows_[cell] == 0) continue;
    const auto rows = static_cast<double>(rows_[cell]);
    by_cluster += rows * rows / static_cast<double>(cluster_sizes_[cell / width_]);
    by_category += rows * rows / static_cast<double>(category_sizes_[cell % width_]);
  }
  return std::max(tau(by_cluster, cluster_sizes_, category_sizes_), tau(by_category, category_sizes_, cluster_sizes_));
}

double CrossTable::purity() const {
  int64_t commonest = 0;
  for (size_t cluster = 0; cluster < cluster_sizes_.size(); ++cluster) {
    commonest += std::ranges::max(of_cluster(cluster));
  }
  return static_cast<double>(commonest) / std::max(total_of(cluster_sizes_), 1.0);
}

double CrossTable::cohesion() const {
  std::vector<int64_t> commonest(width_);
  for (size_t cell = 0; cell < rows_.size(); ++cell) {
    commonest[cell % width_] = std::max(commonest[cell % width_], rows_[cell]);
  }
  return total_of(commonest) / std::max(total_of(cluster_sizes_), 1.0);
}

Trend trend_over_clusters(Communicator& comm, std::span<const int32_t> clusters, size_t count,
                          std::span<const double> values) {
  constexpr double unit = 1 << 30;
  const auto is_used = [&](size_t row) { return clusters[row] >= 0 && std::isfinite(values[row]); };
  double least = INFINITY, most = -INFINITY;
  for (size_t row = 0; row < values.size(); ++row) {
    if (is_used(row)) least = std::min(least, values[row]), most = std::max(most, values[row]);
  }
  least = -comm.max_real(-least);
  const double range = comm.max_real(most) - least;
  Trend trend{.means = std::vector<double>(count, NAN)};
  if (!std::isfinite(range)) return trend;

  std::vector<int64_t> sums(2 * count + 1);
  const std::span<int64_t> sizes(sums.data(), count), totals(&sums[count], count);
  for (size_t row = 0; row < values.size(); ++row) {
    if (!is_used(row)) continue;
    const double scaled = range > 0 ? (values[row] - least) / range : 0;
    ++sizes[clusters[row]];
    totals[clusters[row]] += std::llround(unit * scaled);
    sums.back() += std::llround(unit * scaled * scaled);
  }
  comm.sum_in_place(sums);
  const double rows = total_of(sizes), mean = total_of(totals) / unit / rows;
  double between = 0;
  for (size_t cluster = 0; cluster < count; ++cluster) {
    if (sizes[cluster] == 0) continue;
    const auto size = static_cast<double>(sizes[cluster]), own = static_cast<double>(totals[cluster]) / unit / size;
    between += size * (own - mean) * (own - mean);
    trend.means[cluster] = least + range * own;
  }
  const double whole = std::max(0.0, static_cast<double>(sums.back()) / unit - rows * mean * mean);
  trend.strength = beyond_chance(between, whole, sizes);
  trend.deviation = range * std::sqrt(whole / rows);
  return trend;
}

}  // namespace aitch
