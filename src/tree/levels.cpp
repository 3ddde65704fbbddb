#include "tree/levels.hpp"

#include <cmath>
#include <numeric>

#include "tree/borders.hpp"
#include "tree/pruning.hpp"

namespace aitch {
namespace {

constexpr double usual_resolution = 0.5;

/// For each coarser level, the finest first, the group of each cluster. A level is cut where the distance between
/// groups takes its largest step, and has from 2 to 12 times fewer than the level beneath it.
std::vector<std::vector<int32_t>> coarser_levels(const Distances& distances) {
  constexpr size_t fewest_grouped = 4, most_at_top = 10, most_times_fewer = 12;
  const Merges merges = merge_by_distance(distances);
  const size_t all = distances.size();
  const auto step_after = [&](size_t count) {
    return merges[all - count].height / (merges[all - count - 1].height + 1e-30);
  };
  std::vector<std::vector<int32_t>> levels;
  for (size_t count = all; count > (levels.empty() ? fewest_grouped - 1 : most_at_top);) {
    size_t best = count / 2;
    for (size_t fewer = best; fewer >= std::max<size_t>(2, count / most_times_fewer); --fewer)
      best = step_after(fewer) > step_after(best) ? fewer : best;
    count = best;
    levels.push_back(after_merges(all, std::span(merges).first(all - count)));
  }
  return levels;
}

/// Collective. Each cluster is cut as if it were the whole graph.
Parts finer_level(const Context& context, const Graph& graph, const NodeCounts& counts, const Pieces& pieces,
                  const Groups& clusters) {
  Communicator& comm = context.comm;
  const Parts parts = pieces_within(comm, graph, clusters, pieces);
  const GroupGraph between(comm, graph, parts);
  std::vector<Merges> merges(clusters.count);
  for (const Merge& merge : merge_siblings(between, parts.parents, true))
    merges[parts.parents[merge.kept]].push_back(merge);
  Merges made;
  for (size_t cluster = 0, part = 0; cluster < clusters.count; ++cluster) {
    double volume = 0, inside = 0, squares = 0;
    for (; part < parts.count && parts.parents[part] == cluster; ++part) {
      volume += between[part].inside;
      inside += between[part].inside;
      for (const auto& [other, tie] : between[part].ties) volume += parts.parents[other] == cluster ? tie : 0;
      squares += std::pow(between[part].volume, 2);
    }
    const double all = std::accumulate(merges[cluster].begin(), merges[cluster].end(), squares,
                                       [](double sum, const Merge& merge) { return sum + 2 * merge.volume_product; });
    for (Merge& merge : merges[cluster])
      merge.volume_product *= volume * volume / all;  // edges that leave the cluster do not count
    const size_t best =
        volume == 0 ? merges[cluster].size()
                    : best_merge_count(merges[cluster], volume, inside / volume, squares / all, usual_resolution);
    std::ranges::copy(std::span(merges[cluster]).first(best), std::back_inserter(made));
  }
  const size_t count = parts.count - made.size();
  if (count == clusters.count || count > max_clusters_in_tree) return cut_by(comm, clusters, clusters);
  Parts finer = cut_by(comm, clusters, parts.renumbered(after_merges(parts.count, made)));
  smooth_borders(context, graph, nullptr, &clusters, std::array<Groups*, 1>{&finer});
  finer = cut_by(comm, clusters, finer.renumbered(without_scraps(GroupGraph(comm, graph, finer), finer.parents, true)));
  const ClusterSamples samples(context, graph, counts, finer);
  const auto testing = context.monitor.phase("tests");
  return cut_by(comm, clusters,
                finer.renumbered(merge_noise(comm, GroupGraph(comm, graph, finer), finer.parents, samples)));
}

/// `above` is each leaf's cluster on the level before.
std::vector<Evidence> evidence_of(const GroupGraph& leaves, std::span<const int32_t> islands,
                                  std::span<const int32_t> above, std::span<const int32_t> level) {
  std::vector<Evidence> evidence(std::ranges::max(level) + 1);
  std::vector<double> volumes(evidence.size());
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const auto in_sibling = [&](size_t other) { return above[other] == above[leaf] && level[other] != level[leaf]; };
    Evidence& own = evidence[level[leaf]];
    volumes[level[leaf]] += leaves[leaf].volume;
    for (const auto& [other, tie] : leaves[leaf].ties) {
      if (!in_sibling(other)) continue;
      own.tied_share += tie;
      own.apart = own.apart && islands[other] != islands[leaf];
    }
  }
  for (size_t cluster = 0; cluster < evidence.size(); ++cluster) {
    evidence[cluster].tied_share /= volumes[cluster];
    evidence[cluster].apart = evidence[cluster].apart && evidence[cluster].tied_share <= apart_share;
  }
  return evidence;
}

}  // namespace

Tree grow_tree(const Context& context, const Graph& graph, const NodeCounts& counts, const NaturalClusters& natural,
               const Groups& chosen) {
  Communicator& comm = context.comm;
  const Parts leaves = finer_level(context, graph, counts, natural.pieces, chosen);
  Tree tree{leaves};
  const auto coarser = coarser_levels(chosen.count == natural.clusters.count
                                          ? natural.distances
                                          : ClusterSamples(context, graph, counts, chosen).distances());
  for (auto level = coarser.rbegin(); level != coarser.rend(); ++level) {
    std::vector<int32_t>& of_leaf = tree.levels.emplace_back().of_leaf;
    for (const int32_t cluster : leaves.parents) of_leaf.push_back((*level)[cluster]);
  }
  tree.chosen = tree.levels.size();
  tree.levels.push_back({leaves.parents});
  if (leaves.count > chosen.count) tree.levels.push_back({after_merges(leaves.count, {})});

  const GroupGraph between(comm, graph, leaves);
  const std::vector<int32_t> islands = main_overlaps(comm, leaves, natural.islands), root(leaves.count);
  for (size_t depth = 0; depth < tree.levels.size(); ++depth) {
    tree.levels[depth].evidence =
        evidence_of(between, islands, depth == 0 ? root : tree.levels[depth - 1].of_leaf, tree.levels[depth].of_leaf);
  }
  return tree;
}

}  // namespace aitch
