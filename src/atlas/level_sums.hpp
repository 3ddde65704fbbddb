#pragma once

#include "core/rows.hpp"
#include "kernels/elementwise.hpp"

namespace aitch {

/// Sums of the levels of some rows, for each column. They are whole numbers, so neither ranks nor order change them.
class LevelSums {
 public:
  LevelSums(size_t columns, bool sparse)
      : step_(sparse ? 3 : 1), apart_(sparse ? 1 : columns), sums_(3 * (columns + 1) + 1) {}
  static constexpr size_t column_bytes = 24;

  /// A level for each column.
  void add(std::span<float> levels) {
    const std::span<int64_t> all(sums_);
    ++sums_.back();
    kernels::count_non_zeros(all.subspan(2 * apart_, apart_), levels);
    kernels::add_fixed_point(all.first(apart_), level_scale, levels);
    for (float& level : levels) level *= level;
    kernels::add_fixed_point(all.subspan(apart_, apart_), level_scale, levels);
  }

  /// Bins that are not wanted have the column after the last.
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

  void add(const LevelSums& other) {
    for (size_t i = 0; i < sums_.size(); ++i) sums_[i] += other.sums_[i];
    of_batches.resize(other.of_batches.size());
    kernels::add_scaled(of_batches, 1, other.of_batches);
  }

  /// What another rank needs of these columns. It adds that to its own sums, which are those for sparse rows.
  std::vector<int64_t> part(Range columns) const {
    std::vector<int64_t> part(3 * columns.size() + 1, rows());
    for (size_t column = 0; column < columns.size(); ++column) {
      for (size_t sum = 0; sum < 3; ++sum)
        part[3 * column + sum] = sums_[sum * apart_ + (columns.first + column) * step_];
    }
    return part;
  }
  void add_part(std::span<const int64_t> part) {
    for (size_t i = 0; i + 1 < part.size(); ++i) sums_[i] += part[i];
    sums_.back() += part.back();
  }

  struct Moments {
    double level, share, holding, of_batches;
    double variance() const { return std::max(0.0, share - level * level); }
  };

  int64_t rows() const { return sums_.back(); }
  /// Of the rows that are not in `part`, if it is given.
  Moments moments(size_t column, const LevelSums* part = nullptr) const {
    const double each = 1 / static_cast<double>(rows() - (part == nullptr ? 0 : part->rows()));
    const auto mean = [&](size_t sum) {
      const size_t at = sum * apart_ + column * step_;
      return each * static_cast<double>(sums_[at] - (part == nullptr ? 0 : part->sums_[at]));
    };
    const double added = of_batches.empty() ? 0 : of_batches[column] - (part == nullptr ? 0 : part->of_batches[column]);
    return {mean(0) / level_scale, mean(1) / level_scale, mean(2), each * added};
  }

  std::vector<double> of_batches;  // the part of each column's sum of levels that the rows' batches account for

 private:
  static constexpr float level_scale = 1 << 30;

  size_t step_, apart_;  // for sparse rows, the three sums of a column lie together
  std::vector<int64_t> sums_;
};

}  // namespace aitch
