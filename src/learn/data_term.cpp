#include "learn/data_term.hpp"

#include <cmath>

#include "kernels/elementwise.hpp"
#include "simplex/aitchison.hpp"

namespace aitch {

SmoothedSample::SmoothedSample(const Counts& counts, double smoothing, size_t bins)
    : counts_(counts), smoothing_(smoothing), bins_(bins), rows_(counts.size()) {}

const SmoothedRow& SmoothedSample::row(size_t number) {
  SmoothedRow& row = rows_[number % rows_.size()];
  if (!row.bins.empty()) return row;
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
  row.bins.assign(bins.data(), bins.data() + used);
  row.excess.resize(used);
  row.log_x.resize(used);
  const double kept = 1 - smoothing_, at_zero = floor();
  for (size_t i = 0; i < used; ++i) {
    row.excess[i] = static_cast<float>(kept * shares[i]);
    row.log_x[i] = static_cast<float>(kept * shares[i] + at_zero);
  }
  kernels::log_in_place(row.log_x);
  return row;
}

void SmoothedSample::copy_logs(size_t number, std::span<float> log_x) {
  const SmoothedRow& source = row(number);
  std::ranges::fill(log_x, static_cast<float>(std::log(floor())));
  for (size_t i = 0; i < source.bins.size(); ++i) log_x[source.bins[i]] = source.log_x[i];
}

DataTerm::DataTerm(const kernels::Density& density, double floor)
    : bins_(density.bins()),
      floor_(static_cast<float>(floor)),
      log_floor_(static_cast<float>(std::log(floor))),
      excess_(density.bins()),
      mass_(density.log_lambda) {
  kernels::add_scaled(mass_, log_floor_, density.alpha);
  kernels::exp_in_place(mass_);
  for (size_t j = 0; j < bins_.size(); ++j) {
    bins_[j] = {density.alpha[j], density.log_lambda[j], density.inverse_alpha[j], mass_[j]};
    floor_total_ += mass_[j];
    floor_over_alpha_ += floor * density.inverse_alpha[j];
  }
}

void DataTerm::add(const SmoothedRow& row) {
  const std::span mass(mass_.data(), row.bins.size());
  float over_alpha = 0, replaced = 0;
  for (size_t i = 0; i < mass.size(); ++i) {
    const Bin& bin = bins_[row.bins[i]];
    mass[i] = bin.alpha * row.log_x[i] + bin.log_lambda;
    over_alpha += bin.inverse_alpha * row.excess[i];
    replaced += bin.floor_mass;
  }
  kernels::exp_in_place(mass);
  double total = std::max(floor_total_ - replaced, 0.0);
  for (const float value : mass) total += value;

  const auto per_mass = static_cast<float>(1 / total), per_x = static_cast<float>(1 / (floor_over_alpha_ + over_alpha));
  for (size_t i = 0; i < mass.size(); ++i) {
    const float share = mass[i] * per_mass, log_excess = row.log_x[i] - log_floor_;
    Excess& excess = excess_[row.bins[i]];
    excess = {excess.share + (share - bins_[row.bins[i]].floor_mass * per_mass),
              excess.share_by_log + share * log_excess, excess.x + row.excess[i] * per_x, excess.log_x + log_excess};
  }
  rows_ += 1;
  inverse_totals_ += per_mass;
  inverse_over_alphas_ += per_x;
}

void DataTerm::take(VolumeGradient<float>& sums) {
  const float half_bins = 0.5F * static_cast<float>(bins_.size());
  const auto per_mass = static_cast<float>(inverse_totals_), floors = static_cast<float>(floor_ * inverse_over_alphas_);
  const auto log_floors = static_cast<float>(rows_ * log_floor_);
  for (size_t j = 0; j < bins_.size(); ++j) {
    const Bin& bin = bins_[j];
    const Excess excess = std::exchange(excess_[j], {});
    const float share = excess.share + bin.floor_mass * per_mass;
    sums.by_log_lambda[j] = half_bins * share;
    sums.by_alpha[j] = half_bins * (share * log_floor_ + excess.share_by_log) +
                       (excess.x + floors) * bin.inverse_alpha * bin.inverse_alpha - 0.5F * (excess.log_x + log_floors);
  }
  rows_ = inverse_totals_ = inverse_over_alphas_ = 0;
}

}  // namespace aitch
