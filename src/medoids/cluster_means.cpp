#include "medoids/cluster_means.hpp"

#include "kernels/elementwise.hpp"

namespace aitch {
namespace {

constexpr float fixed_point_unit = 1 << 20;  // no point has a value of 2^11

}  // namespace

void ClusterSums::enter(size_t cluster, PointView point, int sign) {
  const float scale = static_cast<float>(sign) * fixed_point_unit;
  const std::span<int64_t> sum(&sums_[cluster * (width_ + 1)], width_ + 1);
  if (!point.sparse) kernels::add_fixed_point(sum, scale, point.values);
  for (size_t entry = 0; entry < point.indices.size(); ++entry) {
    sum[static_cast<uint32_t>(point.indices[entry]) % static_cast<uint32_t>(width_)] +=
        static_cast<int32_t>(scale * point.values[entry]);
  }
  sum[width_] += sign;
}

Points ClusterSums::means(Communicator& comm) const {
  std::vector<int64_t> sums = sums_;
  comm.sum_in_place(sums);
  Points means = Points::zeros(sums.size() / (width_ + 1), width_);
  for (size_t cluster = 0; cluster < sums.size() / (width_ + 1); ++cluster) {
    const int64_t* sum = &sums[cluster * (width_ + 1)];
    const float share = 1 / (fixed_point_unit * static_cast<float>(std::max<int64_t>(sum[width_], 1)));
    for (size_t bin = 0; bin < width_; ++bin)
      means.values[cluster * width_ + bin] = share * static_cast<float>(sum[bin]);
  }
  return means;
}

Points cluster_means(Communicator& comm, const Points& points, std::span<const uint32_t> rows,
                     std::span<const int32_t> clusters, Range wanted, size_t width) {
  ClusterSums sums(wanted.size(), width);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (wanted.contains(clusters[i])) sums.add(clusters[i] - wanted.first, points[rows[i]]);
  }
  return sums.means(comm);
}

}  // namespace aitch
