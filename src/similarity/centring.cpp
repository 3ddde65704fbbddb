#include "similarity/centring.hpp"

#include <numeric>

#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

constexpr float mean_scale = 1 << 30;
constexpr int64_t common_from_one_in = 3;
// With up to this many used bins for each non-zero of a row, and some to spare, dense rows are the smaller and quicker.
constexpr size_t dense_bins_per_entry = 4, spare_dense_bins = 256;
constexpr size_t values_in_small_table = size_t{1} << 23;
constexpr double least_relative_radius = 0.05;  // nearer to the mean than this, a row's direction is noise

}  // namespace

Centring::Centring(Communicator& comm, const Shard& shard, const Points& sample, bool dense_if_small)
    : column_of_(sample.bins, -1) {
  const size_t bins = sample.bins;
  std::vector<int64_t> sums(bins), users(bins);
  for (size_t row = 0; row < shard.points.size(); ++row) {
    const PointView point = shard.points[row];
    if (!point.sparse) {
      kernels::add_fixed_point(sums, mean_scale, point.values);
      kernels::count_non_zeros(users, point.values);
    }
    for (size_t entry = 0; entry < point.indices.size(); ++entry) {
      sums[point.indices[entry]] += static_cast<int32_t>(mean_scale * point.values[entry]);
      users[point.indices[entry]] += point.values[entry] != 0 ? 1 : 0;
    }
  }
  comm.sum_in_place(sums);
  comm.sum_in_place(users);

  const size_t used = bins - std::ranges::count(users, 0);
  const size_t per_row = std::accumulate(users.begin(), users.end(), int64_t{0}) / shard.total();
  const bool dense = used <= dense_bins_per_entry * per_row + spare_dense_bins ||
                     (dense_if_small && used * shard.total() <= values_in_small_table);
  for (const bool common : {true, false}) {
    for (size_t bin = 0; bin < bins; ++bin) {
      if (users[bin] == 0 || common != (dense || users[bin] * common_from_one_in >= shard.total())) continue;
      const double mean =
          trust_in(shard.total()) * static_cast<double>(sums[bin]) / mean_scale / static_cast<double>(shard.total());
      column_of_[bin] = static_cast<int32_t>(mean_.size());
      mean_.push_back(static_cast<float>(mean));
      users_.push_back(users[bin]);
      if (!common) rare_mean_length_ += mean * mean;
    }
    if (common) common_ = mean_.size();
  }
  rare_mean_length_ = std::sqrt(rare_mean_length_);

  Points centred(columns(), sparse());
  double squares = 0;
  for (size_t row = 0; row < sample.size(); ++row) {
    squares += std::pow(append(sample[row], centred).pull, -2);
    centred.clear();
  }
  least_radius_ = least_relative_radius * std::sqrt(squares / static_cast<double>(sample.size()));
}

Centring::Centring(const NamedArrays& stored)
    : column_of_(stored.integers_as<std::vector<int32_t>>("column_of_bin")),
      mean_(stored.floats_as<std::vector<float>>("mean")),
      common_(stored.integers.at("common_columns").at(0)),
      rare_mean_length_(stored.reals.at("centring").at(0)),
      least_radius_(stored.reals.at("centring").at(1)) {}

void Centring::store(NamedArrays& stored) const {
  stored.put_integers("column_of_bin", column_of_);
  stored.put_floats("mean", mean_);
  stored.integers["common_columns"] = {static_cast<int64_t>(common_)};
  stored.reals["centring"] = {rare_mean_length_, least_radius_};
}

Points Centring::rare_mean() const {
  Points mean = Points::zeros(1, columns());
  std::copy(mean_.begin() + static_cast<int64_t>(common_), mean_.end(), mean.values.data() + common_);
  return mean.with_layout(sparse());
}

Centring::Terms Centring::append(PointView point, Points& rows) const {
  const size_t first = rows.values.size();
  rows.values.resize(first + common_, 0);
  for (size_t column = 0; column < common_ && sparse(); ++column) rows.indices.push_back(static_cast<int32_t>(column));
  double rare_squares = 0, rare_overlap = 0, unseen_squares = 0;
  if (common_ == column_of_.size() && !point.sparse) {
    std::copy_n(point.values.data(), point.size(), rows.values.data() + first);
  } else {
    for (size_t entry = 0; entry < point.size(); ++entry) {
      const int32_t column = column_of_[point.bin(entry)];
      const float value = point.values[entry];
      if (column < 0) {
        unseen_squares += double{value} * value;
      } else if (column < common_) {
        rows.values[first + column] = value;
      } else if (value != 0) {
        rows.values.push_back(value);
        rows.indices.push_back(column);
        rare_squares += double{value} * value;
        rare_overlap += double{value} * mean_[column];
      }
    }
  }
  if (sparse()) rows.offsets.push_back(std::ssize(rows.values));

  const std::span<float> row(rows.values.data() + first, rows.values.size() - first), common = row.first(common_);
  kernels::add_scaled(common, -1, std::span(mean_).first(common_));
  const double rare_part = rare_squares - 2 * rare_overlap + rare_mean_length_ * rare_mean_length_;
  const double radius = std::sqrt(kernels::dot(common, common) + std::max(rare_part, 0.0));
  const double reach =
      std::max(unseen_squares > 0 ? std::sqrt(radius * radius + unseen_squares) : radius, least_radius_);
  const double pull = 1 / reach;
  kernels::scale(row, static_cast<float>(pull));
  const double along = rare_mean_length_ > 0 ? pull * rare_overlap / rare_mean_length_ : 0;
  return {static_cast<float>(radius / reach), static_cast<float>(pull), static_cast<float>(along),
          static_cast<float>(along - pull * rare_mean_length_)};
}

}  // namespace aitch
