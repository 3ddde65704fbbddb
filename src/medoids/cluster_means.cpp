#include "medoids/cluster_means.hpp"

#include "kernels/elementwise.hpp"

namespace aitch {

Points cluster_means(Communicator& comm, const Points& points, std::span<const uint32_t> rows,
                     std::span<const int32_t> clusters, Range wanted, size_t width) {
  constexpr float scale = 1 << 20;  // no point has a value of 2^11
  std::vector<int64_t> sums(wanted.size() * (width + 1));
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!wanted.contains(clusters[i])) continue;
    const std::span<int64_t> sum(&sums[(clusters[i] - wanted.first) * (width + 1)], width + 1);
    const PointView point = points[rows[i]];
    if (!point.sparse) kernels::add_fixed_point(sum, scale, point.values);
    for (size_t entry = 0; entry < point.indices.size(); ++entry) {
      sum[static_cast<uint32_t>(point.indices[entry]) % static_cast<uint32_t>(width)] +=
          static_cast<int32_t>(scale * point.values[entry]);
    }
    ++sum[width];
  }
  comm.sum_in_place(sums);
  Points means = Points::zeros(wanted.size(), width);
  for (size_t cluster = 0; cluster < wanted.size(); ++cluster) {
    const int64_t* sum = &sums[cluster * (width + 1)];
    const float share = 1 / (scale * static_cast<float>(std::max<int64_t>(sum[width], 1)));
    for (size_t bin = 0; bin < width; ++bin) means.values[cluster * width + bin] = share * static_cast<float>(sum[bin]);
  }
  return means;
}

}  // namespace aitch
