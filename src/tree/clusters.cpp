#include "tree/clusters.hpp"

#include <fmt/core.h>

#include "tree/borders.hpp"
#include "tree/pruning.hpp"

namespace aitch {
namespace {

constexpr int64_t most_piece_ties = 100000;  // every rank holds and merges the graph of the pieces

/// Pieces are well under the size of a cluster.
double piece_resolution(int64_t nodes) {
  constexpr double least_nodes = 20, highest = 60;
  return std::clamp(static_cast<double>(nodes) / least_nodes, 1.0, highest);
}

/// What the `values` of some groups become, when those get new `numbers`.
std::vector<int32_t> handed_on(std::span<const int32_t> values, std::span<const int32_t> numbers) {
  std::vector<int32_t> result(std::ranges::max(numbers) + 1);
  for (size_t group = 0; group < numbers.size(); ++group) result[numbers[group]] = values[group];
  return result;
}

/// The island of each piece. Past the limit, the smallest islands count as one.
std::vector<int32_t> islands_of(const Context& context, const GroupGraph& pieces, const std::vector<double>& seams) {
  std::vector<int32_t> islands = after_merges(pieces.size(), merge_into_islands(pieces, seams));
  std::vector<int64_t> sizes(std::ranges::max(islands) + 1);
  if (sizes.size() <= max_clusters_in_tree) return islands;
  context.monitor.warn(
      fmt::format("{} groups of rows lie apart, and an atlas has at most {} clusters; the smallest share one",
                  sizes.size(), max_clusters_in_tree));
  for (size_t piece = 0; piece < pieces.size(); ++piece) sizes[islands[piece]] += pieces[piece].nodes;
  std::vector<uint32_t> order = numbers_in({0, std::ssize(sizes)});
  std::ranges::stable_sort(order, std::greater(), [&](uint32_t island) { return sizes[island]; });
  std::vector<int32_t> places(sizes.size());
  for (size_t place = 0; place < order.size(); ++place)
    places[order[place]] = static_cast<int32_t>(std::min(place, max_clusters_in_tree - 1));
  for (int32_t& island : islands) island = places[island];
  return islands;
}

/// The cluster of each piece.
std::vector<int32_t> best_cut(const GroupGraph& pieces, std::span<const int32_t> islands, double resolution) {
  const Merges merges = merge_siblings(pieces, islands, false);
  const auto [within, chance] = pieces.within_and_chance();
  const size_t least = pieces.size() - std::min(pieces.size(), max_clusters_in_tree);
  return after_merges(pieces.size(), std::span(merges).first(std::max(
                                         least, best_merge_count(merges, pieces.volume, within, chance, resolution))));
}

}  // namespace

NaturalClusters find_natural_clusters(const Context& context, const Graph& graph, const HeatCoordinates& heat,
                                      const NodeCounts& counts, double resolution) {
  const auto phase = context.monitor.phase("cluster");
  Communicator& comm = context.comm;
  NaturalClusters found{
      find_pieces(context, graph, piece_resolution(graph.total()) * std::max(1.0, resolution), most_piece_ties)};
  const GroupGraph pieces(comm, graph, found.pieces);
  const std::vector<int32_t> islands = islands_of(context, pieces, found.pieces.seams),
                             cut = best_cut(pieces, islands, resolution);
  found.islands = found.pieces.renumbered(islands);
  found.clusters = found.pieces.renumbered(cut);
  found.island_of_cluster = handed_on(islands, cut);
  smooth_borders(context, graph, &heat, nullptr, std::array{&found.clusters});
  const std::vector<int32_t> kept =
      without_scraps(GroupGraph(comm, graph, found.clusters), found.island_of_cluster, false);
  found.clusters = found.clusters.renumbered(kept);
  found.island_of_cluster = handed_on(found.island_of_cluster, kept);

  ClusterSamples samples(context, graph, counts, found.clusters);
  const auto testing = context.monitor.phase("tests");
  const auto apply = [&](const std::vector<int32_t>& numbers) {
    const size_t before = found.clusters.count;
    found.clusters = found.clusters.renumbered(numbers);
    if (found.clusters.count == before) return false;
    std::vector<bool> is_noise(found.clusters.count), met(found.clusters.count);
    for (size_t old = 0; old < before; ++old) {
      is_noise[numbers[old]] = met[numbers[old]] || found.is_noise[old];
      met[numbers[old]] = true;
    }
    found.is_noise = std::move(is_noise);
    found.island_of_cluster = handed_on(found.island_of_cluster, numbers);
    samples.merge(numbers);
    return true;
  };
  found.is_noise.resize(found.clusters.count);

  apply(merge_noise(comm, GroupGraph(comm, graph, found.clusters), found.island_of_cluster, samples));
  while (apply(merge_twins(comm, found.island_of_cluster, samples))) context.checkpoint.stop_if_signalled();
  found.distances = samples.distances();
  return found;
}

ClusterLadder::ClusterLadder(const Context& context, const Graph& graph, const HeatCoordinates& heat,
                             const NaturalClusters& natural, size_t most)
    : context_(context),
      graph_(graph),
      heat_(heat),
      natural_(natural),
      parts_(pieces_within(context.comm, graph, natural.clusters, natural.pieces)) {
  constexpr double finer = 3;
  for (double resolution = finer * piece_resolution(graph.total()); parts_.count < most; resolution *= finer)
    parts_ = pieces_within(context.comm, graph, natural.clusters, find_pieces(context, graph, resolution));
  merges_ = merge_siblings(GroupGraph(context.comm, graph, parts_), parts_.parents, false);
  std::stable_partition(merges_.begin(), merges_.end(),
                        [&](const Merge& merge) { return natural.is_noise[parts_.parents[merge.kept]]; });
  const auto first_part = [&](int32_t cluster) {
    return static_cast<int32_t>(std::ranges::lower_bound(parts_.parents, cluster) - parts_.parents.begin());
  };
  for (const Merge& merge : merge_all(GroupGraph(context.comm, graph, natural.clusters), natural.distances))
    merges_.push_back({first_part(merge.kept), first_part(merge.absorbed)});
}

std::vector<Groups> ClusterLadder::with(std::span<const int64_t> counts) const {
  std::vector<Groups> clusterings(counts.size(), natural_.clusters);
  std::vector<Groups*> rough;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] == natural_.clusters.count) continue;
    clusterings[i] = parts_.renumbered(after_merges(parts_.count, std::span(merges_).first(parts_.count - counts[i])));
    rough.push_back(&clusterings[i]);
  }
  smooth_borders(context_, graph_, &heat_, nullptr, rough);
  return clusterings;
}

}  // namespace aitch
