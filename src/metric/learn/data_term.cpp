#include "metric/learn/data_term.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"
#include "simplex/aitchison.hpp"

namespace aitch {

SmoothedSample::SmoothedSample(const Counts& counts, double smoothing, size_t bins)
    : counts_(counts), smoothing_(smoothing), bins_(bins), rows_(counts.size()) {}

const SmoothedRow& SmoothedSample::row(size_t number) {
  SmoothedRow& row = rows_[number % rows_.size()];
  if (!row.x.empty()) return row;
  const RowView<double> counts = counts_[number % rows_.size()];
  std::vector<double> shares(counts.size());
  std::vector<int32_t> bins(counts.size());
  size_t used = 0;
  for (size_t entry = 0; entry < counts.size(); ++entry) {
    shares[used] = counts.values[entry];
    bins[used] = static_cast<int32_t>(counts.bin(entry));
    used += counts.values[entry] > 0 ? 1 : 0;
  }
  shares.resize(used);
  close(shares, shares);
  const bool full = 4 * used > bins_;
  const double kept = 1 - smoothing_, at_zero = floor();
  if (!full) row.bins.assign(bins.data(), bins.data() + used);
  row.x.assign(full ? bins_ : used, static_cast<float>(at_zero));
  for (size_t i = 0; i < used; ++i) row.x[full ? bins[i] : i] = static_cast<float>(kept * shares[i] + at_zero);
  row.log_x = row.x;
  kernels::log_in_place(row.log_x);
  return row;
}

void SmoothedSample::copy_logs(size_t number, std::span<float> log_x) {
  const SmoothedRow& source = row(number);
  if (source.bins.empty()) {
    std::ranges::copy(source.log_x, log_x.begin());
    return;
  }
  std::ranges::fill(log_x, static_cast<float>(std::log(floor())));
  for (size_t i = 0; i < source.bins.size(); ++i) log_x[source.bins[i]] = source.log_x[i];
}

DataTerm::DataTerm(const kernels::Density& density, double floor)
    : density_(density),
      bins_(density.bins()),
      floor_(static_cast<float>(floor)),
      log_floor_(static_cast<float>(std::log(floor))),
      floor_mass_(density.log_lambda),
      floor_x_(density.bins()),
      ones_(density.bins(), 1),
      sums_(density.bins()),
      scratch_(density.bins()) {
  kernels::add_scaled(floor_mass_, log_floor_, density.alpha);
  kernels::exp_in_place(floor_mass_);
  for (size_t j = 0; j < bins_.size(); ++j) {
    const float inverse = density.inverse_alpha[j];
    bins_[j] = {density.alpha[j], density.log_lambda[j], inverse, floor_mass_[j]};
    floor_x_[j] = floor_ * inverse * inverse;
    floor_total_ += floor_mass_[j];
    floor_over_alpha_ += floor * inverse;
  }
}

void DataTerm::add(const SmoothedRow& row) {
  if (row.bins.empty()) return kernels::add_gradient(density_, row.x, row.log_x, scratch_, sums_);

  const std::span mass(scratch_.mass.data(), row.bins.size());
  float over_alpha = 0, replaced = 0;
  for (size_t i = 0; i < mass.size(); ++i) {
    const Bin& bin = bins_[row.bins[i]];
    mass[i] = bin.alpha * row.log_x[i] + bin.log_lambda;
    over_alpha += bin.inverse_alpha * (row.x[i] - floor_);
    replaced += bin.floor_mass;
  }
  kernels::exp_in_place(mass);
  double total = std::max(floor_total_ - replaced, 0.0);
  for (const float value : mass) total += value;

  const auto per_mass = static_cast<float>(0.5 * static_cast<double>(bins_.size()) / total);
  const auto per_x = static_cast<float>(1 / (floor_over_alpha_ + over_alpha));
  const float floor = floor_, log_floor = log_floor_;
  for (size_t i = 0; i < mass.size(); ++i) {
    const Bin bin = bins_[row.bins[i]];
    const float share = mass[i] * per_mass, floor_share = bin.floor_mass * per_mass;
    sums_.by_log_lambda[row.bins[i]] += share - floor_share;
    sums_.by_alpha[row.bins[i]] += (share - 0.5F) * row.log_x[i] - (floor_share - 0.5F) * log_floor +
                                   (row.x[i] - floor) * per_x * bin.inverse_alpha * bin.inverse_alpha;
  }
  sparse_rows_ += 1;
  per_mass_ += per_mass;
  per_x_ += per_x;
}

void DataTerm::take(VolumeGradient<float>& sums) {
  std::swap(sums, sums_);
  std::ranges::fill(sums_.by_log_lambda, 0.0F);
  std::ranges::fill(sums_.by_alpha, 0.0F);
  if (sparse_rows_ == 0) return;
  kernels::add_scaled(sums.by_log_lambda, per_mass_, floor_mass_);
  kernels::add_scaled(sums.by_alpha, per_mass_ * log_floor_, floor_mass_);
  kernels::add_scaled(sums.by_alpha, per_x_, floor_x_);
  kernels::add_scaled(sums.by_alpha, -0.5F * sparse_rows_ * log_floor_, ones_);
  sparse_rows_ = per_mass_ = per_x_ = 0;
}

}  // namespace aitch
