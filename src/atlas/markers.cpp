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
  LevelSums(size_t columns, bool sparse)
      : step_(sparse ? 3 : 1), apart_(sparse ? 1 : columns), sums_(3 * columns + 1) {}
  static size_t bytes(size_t columns) { return 24 * columns; }

  /// A level for each column.
  void add(std::span<float> levels) {
    const std::span<int64_t> all(sums_);
    ++sums_.back();
    kernels::count_non_zeros(all.subspan(2 * apart_, apart_), levels);
    kernels::add_fixed_point(all.first(apart_), level_scale, levels);
    for (float& level : levels) level *= level;
    kernels::add_fixed_point(all.subspan(apart_, apart_), level_scale, levels);
  }

  void add(PointView levels, const int32_t* column_of) {
    ++sums_.back();
    int64_t* all = sums_.data();
    for (size_t i = 0; i < levels.size(); ++i) {
      const float level = levels.values[i];
      int64_t* three = all + 3 * int64_t{column_of[levels.indices[i]]};
      three[0] += static_cast<int32_t>(level_scale * level);
      three[1] += static_cast<int32_t>(level_scale * (level * level));
      three[2] += level != 0 ? 1 : 0;
    }
  }

  void add(const LevelSums& other, int64_t sign) {
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i] += sign * other.sums_[i];
  }
  void sum_over(Communicator& comm) { comm.sum_in_place(sums_); }

  int64_t rows() const { return sums_.back(); }
  double level(size_t column) const { return mean(0, column) / level_scale; }
  double share(size_t column) const { return mean(1, column) / level_scale; }
  double holding(size_t column) const { return mean(2, column); }
  double variance(size_t column) const { return std::max(0.0, share(column) - level(column) * level(column)); }

 private:
  double mean(size_t sum, size_t column) const {
    return static_cast<double>(sums_[sum * apart_ + column * step_]) / static_cast<double>(rows());
  }

  size_t step_, apart_;  // for sparse rows, the three sums of a column lie together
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
    std::vector sums(group.size() + 1,
                     LevelSums(bins.size(), levels.sparse));  // the last is for all the other clusters
    std::vector<size_t> places;                               // in `sums`, of the waiting rows
    // Rows of one cluster are added together, while its sums are in the cache.
    const auto add_waiting = [&] {
      std::vector<uint32_t> order = numbers_in({0, std::ssize(places)});
      std::ranges::sort(order, {}, [&](uint32_t row) { return places[row]; });
      for (const uint32_t row : order) {
        levels.sparse ? sums[places[row]].add(levels[row], column_of.data())
                      : sums[places[row]].add(levels.values_of(row));
      }
      levels.clear();
      places.clear();
    };
    corpus.for_each_block([&](const Counts& block, int64_t first_row) {
      for (size_t i = 0; i < block.size(); ++i) {
        const int32_t cluster = clusters[first_row - corpus.my_rows().first + i];
        if (cluster < 0) continue;
        to_levels.append(block[i], levels);
        places.push_back(group.contains(cluster) ? cluster - first : group.size());
      }
      if (!levels.sparse || levels.bytes() > context.batch_bytes()) add_waiting();
    });
    add_waiting();
    for (LevelSums& one : sums) one.sum_over(context.comm);
    for (size_t i = 0; i < group.size(); ++i) sums.back().add(sums[i], 1);
    for (size_t i = 0; i < group.size(); ++i) markers.push_back(best_markers(sums[i], sums.back(), bins));
  }
  return markers;
}

}  // namespace aitch
