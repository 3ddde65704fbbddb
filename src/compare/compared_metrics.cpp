#include "compare/compared_metrics.hpp"

#include <cmath>

#include <fmt/core.h>

#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "metric/denoise.hpp"
#include "metric/principal_axes.hpp"
#include "simplex/aitchison.hpp"
#include "simplex/mapper.hpp"

namespace aitch {
namespace {

constexpr size_t single_cell_components = 50;

Points log_normalized(const Counts& counts) {
  Points points(counts.bins, counts.sparse);
  points.reserve(counts.values.size());
  std::vector<double> shares;
  for (size_t row = 0; row < counts.size(); ++row) {
    shares.resize(counts[row].size());
    close(counts[row].values, shares);
    for (double& share : shares) share = 1 + 1e4 * share;
    kernels::log_in_place(shares);
    std::ranges::copy(shares, points.append_like(counts[row]).begin());
  }
  return points;
}

/// Half of a trial's bins are empty on each side, and would double the cost of its principal axes.
Counts without_unused_bins(const Counts& counts) {
  std::vector<uint8_t> used(counts.bins);
  for (size_t row = 0; row < counts.size(); ++row) {
    const RowView<double> entries = counts[row];
    for (size_t i = 0; i < entries.size(); ++i)
      used[entries.bin(i)] |= entries.sparse || entries.values[i] != 0 ? 1 : 0;
  }
  std::vector<int32_t> kept, places(counts.bins);
  for (size_t bin = 0; bin < counts.bins; ++bin) {
    places[bin] = static_cast<int32_t>(kept.size());
    if (used[bin] != 0) kept.push_back(static_cast<int32_t>(bin));
  }
  if (kept.empty()) return counts;
  if (counts.sparse) {
    Counts narrow = counts;
    narrow.bins = kept.size();
    for (int32_t& bin : narrow.indices) bin = places[bin];
    return narrow;
  }
  Counts narrow = Counts::zeros(counts.size(), kept.size());
  for (size_t row = 0; row < counts.size(); ++row) {
    const std::span<const double> wide = counts[row].values;
    std::ranges::transform(kept, narrow.values_of(row).begin(), [&](int32_t bin) { return wide[bin]; });
  }
  return narrow;
}

/// From log-normalised rows to the directions of their first principal components.
class SingleCellMap {
 public:
  /// Collective, with `rows` replicated.
  SingleCellMap(Communicator& comm, const Points& rows, uint64_t seed) {
    const AxesOptions options{single_cell_components + 14, true, 6, random_key(seed, "compare.single cell")};
    axes_ = principal_axes(comm, rows, options);
    Points centre(rows.bins, false);
    centre.append({axes_.centre});
    centre_scores_ = kernels::multiply(centre, axes_.basis);
  }

  size_t components() const { return std::min(single_cell_components, axes_.basis.bins); }

  Points operator()(const Points& rows) const {
    const Points scores = kernels::multiply(rows, axes_.basis);
    Points points(components(), false);
    for (size_t row = 0; row < scores.size(); ++row) {
      points.append({scores[row].values.first(points.bins)});
      const std::span<float> point = points.values_of(row);
      kernels::add_scaled(point, -1, centre_scores_[0].values.first(points.bins));
      float length = std::sqrt(kernels::dot(point, point));
      if (length == 0) point[0] = length = 1;  // a row at the mean must stay on the sphere too
      for (float& value : point) value /= length;
    }
    return points;
  }

 private:
  PrincipalAxes axes_;
  Points centre_scores_;
};

Points denoise_within(const Counts& half, Metric metric, uint64_t seed) {
  Communicator alone = Communicator::self();
  const QuietContext context(alone, seed);
  const MemorySource source(half);
  Corpus corpus(context, source);
  metric.projection = fit_projection(context, corpus, metric, metric.projection->components());
  return Mapper(metric).map(half);
}

}  // namespace

ComparedMetric compared_metric(std::string name, Metric metric, uint64_t seed) {
  const auto held = std::make_shared<const Metric>(std::move(metric));
  const TrialMetric plain{held->distance, [held](const Counts& counts) { return Mapper(*held).map(counts); }, true};
  if (!held->projection) return {std::move(name), plain, plain};
  return {std::move(name), {held->distance, plain.map}, {held->distance, [held, seed](const Counts& half) {
                                                           return denoise_within(half, *held, seed);
                                                         }}};
}

ComparedMetric single_cell_recipe(const Context& context, Corpus& corpus) {
  const Survey& survey = corpus.survey();
  const size_t values_per_row = survey.stored_values / survey.positions.total() + 1;
  const size_t rows = std::clamp<size_t>((size_t{1} << 22) / values_per_row, 512, 20000);
  const uint64_t seed = context.seed;
  const Counts sample = corpus.sample(rows, random_key(seed, "compare.axes")).counts;
  const SingleCellMap map(context.comm, log_normalized(sample), seed);
  const auto whole = [map](const Counts& counts) { return map(log_normalized(counts)); };
  const auto within = [seed](const Counts& half) {
    Communicator alone = Communicator::self();
    const Points logs = log_normalized(without_unused_bins(half));
    return SingleCellMap(alone, logs, seed)(logs);
  };
  return {fmt::format("log1p-pca{}", map.components()), {Distance::angle, whole}, {Distance::angle, within}};
}

}  // namespace aitch
