#include "atlas/markers.hpp"

#include "kernels/elementwise.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

constexpr float level_scale = 1 << 30;
constexpr double least_relative_spread = 0.05;  // keeps the effect of a bin that never varies finite

/// Sums over some rows, for each column. They are whole numbers, so neither ranks nor order change them.
class LevelSums {
 public:
  explicit LevelSums(size_t columns) : columns_(columns), sums_(3 * columns + 1) {}
  static size_t bytes(size_t columns) { return 24 * columns; }

  /// `columns` is empty if there is a level for each.
  void add(std::span<float> levels, std::span<const int32_t> columns) {
    const std::span<int64_t> all(sums_), totals = all.first(columns_), squares = all.subspan(columns_, columns_),
                                         users = all.subspan(2 * columns_, columns_);
    ++sums_.back();
    if (columns.empty()) {
      kernels::count_non_zeros(users, levels);
      kernels::add_fixed_point(totals, level_scale, levels);
      for (float& level : levels) level *= level;
      kernels::add_fixed_point(squares, level_scale, levels);
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      users[columns[i]] += levels[i] != 0 ? 1 : 0;
      totals[columns[i]] += static_cast<int32_t>(level_scale * levels[i]);
      squares[columns[i]] += static_cast<int32_t>(level_scale * (levels[i] * levels[i]));
    }
  }

  void add(const LevelSums& other, int64_t sign) {
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i] += sign * other.sums_[i];
  }
  void sum_over(Communicator& comm) { comm.sum_in_place(sums_); }

  int64_t rows() const { return sums_.back(); }
  double level(size_t column) const { return mean(column) / level_scale; }
  double share(size_t column) const { return mean(columns_ + column) / level_scale; }
  double holding(size_t column) const { return mean(2 * columns_ + column); }
  double variance(size_t column) const { return std::max(0.0, share(column) - level(column) * level(column)); }

 private:
  double mean(size_t place) const { return static_cast<double>(sums_[place]) / static_cast<double>(rows()); }

  size_t columns_;
  std::vector<int64_t> sums_;
};

std::vector<Marker> best_markers(const LevelSums& inside, LevelSums outside, std::span<const int32_t> bins) {
  outside.add(inside, -1);
  std::vector<std::pair<double, Marker>> found;
  for (size_t column = 0; column < bins.size() && outside.rows() > 0; ++column) {
    const double level = inside.level(column), excess = level - outside.level(column);
    if (excess <= 0) continue;
    const double spread = std::sqrt((inside.variance(column) + outside.variance(column)) / 2);
    const double effect = excess / std::max(spread, least_relative_spread * level);
    found.push_back({effect * excess / level,
                     {bins[column], static_cast<float>(effect), static_cast<float>(inside.holding(column)),
                      static_cast<float>(outside.holding(column)), static_cast<float>(inside.share(column)),
                      static_cast<float>(outside.share(column))}});
  }
  const auto end = found.begin() + std::min<int64_t>(markers_per_cluster, std::ssize(found));
  std::ranges::partial_sort(found, end, {}, [](const auto& one) { return std::pair(-one.first, one.second.bin); });
  std::vector<Marker> markers;
  for (auto one = found.begin(); one != end; ++one) markers.push_back(one->second);
  return markers;
}

}  // namespace

std::vector<std::vector<Marker>> find_markers(const Context& context, Corpus& corpus, std::span<const int32_t> clusters,
                                              size_t count) {
  const auto phase = context.monitor.phase("markers");
  const std::vector<int64_t>& users = corpus.survey().statistics.rows_using_bin;
  std::vector<int32_t> bins, column_of(users.size());
  for (int32_t bin = 0; bin < std::ssize(users); ++bin) {
    column_of[bin] = static_cast<int32_t>(bins.size());
    if (users[bin] > 0 || !corpus.source().sparse()) bins.push_back(bin);
  }

  const Metric fisher = fixed_metric("fisher", users.size());
  Mapper to_levels(fisher);
  Points levels(users.size(), corpus.source().sparse());

  // If the sums of all clusters do not fit at once, the rows are read again for each group of them.
  const size_t together = std::max<size_t>(1, context.memory_bytes / 8 / LevelSums::bytes(bins.size()));
  std::vector<std::vector<Marker>> markers;
  for (size_t first = 0; first < count; first += together) {
    const Range group = batch_at(first, together, count);
    std::vector<LevelSums> sums(group.size() + 1, LevelSums(bins.size()));  // the last is for all the other clusters
    std::vector<int32_t> columns;
    corpus.for_each_block([&](const Counts& block, int64_t first_row) {
      for (size_t i = 0; i < block.size(); ++i) {
        const int32_t cluster = clusters[first_row - corpus.my_rows().first + i];
        if (cluster < 0) continue;
        levels.clear();
        to_levels.append(block[i], levels);
        columns.clear();
        for (const int32_t bin : block[i].indices) columns.push_back(column_of[bin]);
        sums[group.contains(cluster) ? cluster - first : group.size()].add(levels.values, columns);
      }
    });
    for (LevelSums& one : sums) one.sum_over(context.comm);
    for (size_t i = 0; i < group.size(); ++i) sums.back().add(sums[i], 1);
    for (size_t i = 0; i < group.size(); ++i) markers.push_back(best_markers(sums[i], sums.back(), bins));
  }
  return markers;
}

}  // namespace aitch
