#include "scores/clustering.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace aitch {

std::vector<Overlap> count_overlaps(std::span<const int32_t> labels, std::span<const int32_t> clusters) {
  std::vector<Overlap> overlaps;
  for (size_t row = 0; row < labels.size(); ++row) {
    if (labels[row] >= 0 && clusters[row] >= 0) overlaps.push_back({labels[row], clusters[row], 1});
  }
  return merge_overlaps(std::move(overlaps));
}

std::vector<Overlap> merge_overlaps(std::vector<Overlap> overlaps) {
  const auto pair_of = [](const Overlap& overlap) { return int64_t{overlap.label} << 32 | overlap.cluster; };
  std::ranges::sort(overlaps, {}, pair_of);
  std::vector<Overlap> merged;
  for (const Overlap& overlap : overlaps) {
    if (!merged.empty() && pair_of(merged.back()) == pair_of(overlap)) {
      merged.back().rows += overlap.rows;
    } else {
      merged.push_back(overlap);
    }
  }
  return merged;
}

ClusterScores score_overlaps(std::span<const Overlap> overlaps) {
  const auto pairs = [](double rows) { return rows * (rows - 1) / 2; };
  std::map<int32_t, double> class_sizes, cluster_sizes;
  double rows = 0, together = 0;
  for (const Overlap& overlap : overlaps) {
    const auto count = static_cast<double>(overlap.rows);
    class_sizes[overlap.label] += count;
    cluster_sizes[overlap.cluster] += count;
    rows += count;
    together += pairs(count);
  }
  if (rows < 2) return {};

  double same_class = 0, same_cluster = 0, entropies = 0, information = 0;
  for (const auto& [label, size] : class_sizes)
    same_class += pairs(size), entropies -= size / rows * std::log(size / rows);
  for (const auto& [id, size] : cluster_sizes)
    same_cluster += pairs(size), entropies -= size / rows * std::log(size / rows);
  for (const Overlap& overlap : overlaps) {
    const auto count = static_cast<double>(overlap.rows);
    information +=
        count / rows * std::log(count * rows / (class_sizes[overlap.label] * cluster_sizes[overlap.cluster]));
  }

  const double by_chance = same_class * same_cluster / pairs(rows), at_best = (same_class + same_cluster) / 2;
  const double beta_squared = same_class > 0 ? (pairs(rows) - same_class) / same_class : 0;
  return {at_best == by_chance ? 1 : (together - by_chance) / (at_best - by_chance),
          entropies > 0 ? std::max(0.0, 2 * information / entropies) : 1,
          together > 0 ? (beta_squared + 1) * together / (beta_squared * same_class + same_cluster) : 0};
}

}  // namespace aitch
