#include "atlas/batch_levels.hpp"

#include "core/decompose.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"

namespace aitch {

BatchLevels::BatchLevels(Communicator& comm, const RowTree& tree, const Batches& batches)
    : rows_(batches.count(), false) {
  const size_t leaves = tree.parents.back().size(), count = batches.count();
  std::vector<int64_t> table(leaves * count);
  for (size_t row = 0; row < batches.codes.size(); ++row) {
    if (batches.codes[row] >= 0) ++table[tree.clusters.back()[row] * count + batches.codes[row]];
  }
  comm.sum_in_place(table);
  rows_.values.assign(table.begin(), table.end());

  // The terms are those of the chosen clusters, since finer ones may still follow the batches.
  std::vector<uint32_t> cluster_of = numbers_in({0, static_cast<int64_t>(leaves)});
  for (size_t level = tree.depth() - 1; level > tree.chosen; --level) {
    for (uint32_t& cluster : cluster_of) cluster = tree.parents[level][cluster];
  }
  auto shares = Rows<double>::zeros(tree.parents[tree.chosen].size(), count);
  std::vector<double> leaf_sizes(leaves);
  for (size_t cell = 0; cell < table.size(); ++cell) {
    shares.values_of(cluster_of[cell / count])[cell % count] += static_cast<double>(table[cell]);
    leaf_sizes[cell / count] += static_cast<double>(table[cell]);
  }
  auto normal = Rows<double>::zeros(count, count);
  for (size_t cluster = 0; cluster < shares.size(); ++cluster) {
    const std::span<double> own = shares.values_of(cluster);
    const double size = kernels::sum(own);
    kernels::divide(own, size, own);
    for (size_t batch = 0; batch < count; ++batch)
      kernels::add_scaled(normal.values_of(batch), -size * own[batch], own);
  }
  Points residuals = Points::zeros(count, leaves + count);  // each batch's sum, less what its clusters would give
  for (size_t batch = 0; batch < count; ++batch) {
    constexpr double ridge = 1;  // in rows
    normal.values_of(batch)[batch] += static_cast<double>(batches.sizes[batch]) + ridge;
    residuals.values_of(batch)[leaves + batch] = static_cast<float>(batches.sizes[batch]);
    for (size_t leaf = 0; leaf < leaves; ++leaf)
      residuals.values_of(batch)[leaf] = static_cast<float>(-leaf_sizes[leaf] * shares[cluster_of[leaf]].values[batch]);
  }
  const Eigensystem system = symmetric_eigensystem(normal);
  Points root(count, false);  // of the inverse
  for (size_t cell = 0; cell < count * count; ++cell)
    root.values.push_back(static_cast<float>(system.vectors.values[cell] / std::sqrt(system.values[cell % count])));
  to_terms_ = kernels::multiply(root, kernels::multiply(root.transposed(), residuals));
}

Points BatchLevels::parts_of_clusters(const Points& levels) const {
  return kernels::multiply(rows_, kernels::multiply(to_terms_, levels));
}

}  // namespace aitch
