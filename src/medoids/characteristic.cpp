#include "medoids/characteristic.hpp"

#include "kernels/elementwise.hpp"
#include "medoids/cluster_means.hpp"

namespace aitch {
namespace {

/// The `count` bins of largest positive excess, padded with -1.
std::vector<int32_t> top_bins(std::vector<double> excess, const Metric& metric, size_t count) {
  if (metric.projection) {
    std::vector<double> in_bins(metric.alpha.size());
    for (size_t bin = 0; bin < in_bins.size(); ++bin) {
      in_bins[bin] = kernels::dot(excess, {&metric.projection->basis[bin * excess.size()], excess.size()});
    }
    excess = std::move(in_bins);
  }
  std::vector<int32_t> bins;
  for (int32_t bin = 0; bin < excess.size(); ++bin) {
    if (excess[bin] > 0) bins.push_back(bin);
  }
  std::ranges::partial_sort(bins, bins.begin() + std::min(count, bins.size()), {},
                            [&](int32_t bin) { return std::pair(-excess[bin], bin); });
  bins.resize(count, -1);
  return bins;
}

}  // namespace

std::vector<std::vector<int32_t>> characteristic_bins(Communicator& comm, const Shard& shard, const Metric& metric,
                                                      std::span<const int32_t> clusters, size_t cluster_count,
                                                      size_t count) {
  const size_t bins = shard.points.bins;
  const std::vector<uint32_t> rows = numbers_in({0, static_cast<int64_t>(clusters.size())});
  const Points overall = cluster_means(comm, shard.points, rows, std::vector<int32_t>(rows.size()), {0, 1}, bins);
  std::vector<std::vector<int32_t>> result;
  for (size_t first = 0, step = divide_up(size_t{1} << 20, bins); first < cluster_count; first += step) {
    const Points means = cluster_means(comm, shard.points, rows, clusters, batch_at(first, step, cluster_count), bins);
    const Range mine = comm.share(static_cast<int64_t>(means.size()));
    std::vector<int32_t> found;
    for (int64_t cluster = mine.first; cluster < mine.end; ++cluster) {
      std::vector<double> excess(bins);
      for (size_t bin = 0; bin < bins; ++bin) excess[bin] = means[cluster].values[bin] - overall.values[bin];
      std::ranges::copy(top_bins(std::move(excess), metric, count), std::back_inserter(found));
    }
    found = comm.concatenate(found);
    for (auto bin = found.begin(); bin != found.end(); bin += count)
      std::erase(result.emplace_back(bin, bin + count), -1);
  }
  return result;
}

}  // namespace aitch
