#include "atlas/split.hpp"

#include "core/neighbor.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/product.hpp"
#include "kernels/random.hpp"
#include "medoids/cluster_means.hpp"
#include "medoids/medoid_search.hpp"

namespace aitch {
namespace {

constexpr size_t sampled_per_cluster = 40;  // of the most that the coordinates serve for
constexpr int centring_steps = 3;
constexpr int half_sweeps = 8;
constexpr double move_resolution = 2;   // at 1, large clusters would nibble away their small neighbours
constexpr double settled_share = 0.75;  // of a node's edges in its own cluster, with which it is not looked at again

/// K-medoids on this rank alone. Points that are equal may leave it short of distinct medoids, and then any others do.
std::vector<int64_t> find_medoids(const Context& context, Points points, size_t count) {
  Communicator alone = Communicator::self();
  const QuietContext quiet(alone, context.seed, context.memory_bytes);
  const Shard shard = make_shard(alone, Distance::angle, std::move(points));
  const uint64_t key = random_key(context.seed, "atlas.medoids");
  MedoidSearch search(quiet, shard);
  SearchState state = search.start(count, key);
  if (state.medoids.size() == count && count > 1) search.swap(state, key, true, [] {});
  for (int64_t row = 0; state.medoids.size() < count; ++row) {
    if (std::ranges::count(state.medoids, row) == 0) state.medoids.push_back(row);
  }
  return state.medoids;
}

/// Collective.
Points unit_centres(Communicator& comm, const Points& points, std::span<const int32_t> clusters, size_t count) {
  Points centres = cluster_means(comm, points, numbers_in({0, std::ssize(points)}), clusters,
                                 {0, static_cast<int64_t>(count)}, points.bins);
  for (size_t cluster = 0; cluster < count; ++cluster) kernels::scale_to_length(centres.values_of(cluster));
  return centres;
}

void join_nearest(const Points& points, const Points& centres, const std::vector<bool>& pinned,
                  std::span<int32_t> clusters) {
  constexpr size_t block = 768;
  const Points columns = centres.transposed();
  for (size_t first = 0; first < points.size(); first += block) {
    const Points cosines = kernels::multiply(points, batch_at(first, block, points.size()), columns);
    for (size_t i = 0; i < cosines.size(); ++i) {
      if (pinned[first + i]) continue;
      clusters[first + i] =
          static_cast<int32_t>(std::ranges::max_element(cosines[i].values) - cosines[i].values.begin());
    }
  }
}

/// Collective.
std::vector<int64_t> volumes_of(Communicator& comm, const Graph& graph, std::span<const int32_t> clusters,
                                size_t count) {
  std::vector<int64_t> volumes(count);
  for (size_t node = 0; node < graph.mine.size(); ++node) volumes[clusters[node]] += graph.degrees[node];
  comm.sum_in_place(volumes);
  return volumes;
}

/// The weight of a node's edges that stay in its cluster.
int64_t weight_within(const Graph& graph, std::span<const int32_t> clusters, size_t node) {
  int64_t weight = 0;
  for (int64_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
    weight += clusters[graph.ends[edge]] == clusters[node] ? static_cast<int32_t>(graph.weights[edge]) : 0;
  }
  return weight;
}

/// The cluster among its neighbours' in which a node adds most to modularity. `ties` is zeros, and is left so.
int32_t best_cluster(const Graph& graph, std::span<const int32_t> clusters, std::span<const int64_t> volumes,
                     size_t node, std::span<float> ties) {
  const std::span<const int32_t> ends(&graph.ends[graph.offsets[node]], graph.offsets[node + 1] - graph.offsets[node]);
  for (size_t i = 0; i < ends.size(); ++i) ties[clusters[ends[i]]] += graph.weights[graph.offsets[node] + i];
  const double price = move_resolution * static_cast<double>(graph.degrees[node]) / static_cast<double>(graph.volume);
  int32_t best = clusters[node];
  double most = std::exchange(ties[best], 0) - price * static_cast<double>(volumes[best] - graph.degrees[node]);
  for (const int32_t end : ends) {
    const int32_t cluster = clusters[end];
    if (ties[cluster] == 0) continue;
    const double gain = std::exchange(ties[cluster], 0) - price * static_cast<double>(volumes[cluster]);
    if (gain > most) std::tie(best, most) = std::pair(cluster, gain);
  }
  return best;
}

/// Collective. Half of the nodes move at a time, or neighbours would swap clusters for ever.
void move_border_nodes(const Context& context, const Graph& graph, const std::vector<bool>& pinned, size_t count,
                       std::span<int32_t> clusters) {
  std::vector<uint32_t> border;
  graph.halo->refresh(clusters);
  for (uint32_t node = 0; node < graph.mine.size(); ++node) {
    const auto inside = static_cast<double>(weight_within(graph, clusters, node));
    if (!pinned[node] && inside < settled_share * static_cast<double>(graph.degrees[node])) border.push_back(node);
  }
  std::vector<float> ties(count);
  for (int sweep = 0; sweep < half_sweeps; ++sweep) {
    const uint64_t key = random_key(context.seed, "atlas.moves", sweep / 2);
    const std::vector<int64_t> volumes = volumes_of(context.comm, graph, clusters, count);
    std::vector<std::pair<uint32_t, int32_t>> moves;
    for (const uint32_t node : border) {
      if (mix(key + graph.mine.first + node) % 2 != sweep % 2) continue;
      moves.emplace_back(node, best_cluster(graph, clusters, volumes, node, ties));
    }
    for (const auto& [node, cluster] : moves) clusters[node] = cluster;
    graph.halo->refresh(clusters);
  }
}

}  // namespace

std::vector<std::vector<int64_t>> sample_medoids(const Context& context, const Graph& graph,
                                                 const HeatCoordinates& heat, std::span<const size_t> counts) {
  const auto phase = context.monitor.phase("medoids");
  Communicator& comm = context.comm;
  const std::vector<int64_t> nodes = sample_without_replacement(graph.total(), sampled_per_cluster * heat.most_clusters,
                                                                random_key(context.seed, "atlas.medoid sample"));
  const HeatCoordinates sample{heat.eigenvalues, heat.most_clusters,
                               replicate_rows(comm, heat.coordinates, graph.mine, nodes)};
  std::vector<std::vector<int64_t>> medoids(counts.size());
  for (size_t i = 0; i < counts.size(); ++i) {
    medoids[i].resize(counts[i]);
    if (i % comm.size() == comm.rank()) {
      medoids[i] = find_medoids(context, sample.for_clusters(counts[i]), counts[i]);
      for (int64_t& medoid : medoids[i]) medoid = nodes[medoid];
    }
  }
  for (std::vector<int64_t>& some : medoids) comm.sum_in_place(some);
  return medoids;
}

Split split_graph(const Context& context, const Graph& graph, const HeatCoordinates& heat,
                  std::span<const int64_t> medoids) {
  Communicator& comm = context.comm;
  const size_t count = medoids.size();
  const Points points = heat.for_clusters(count);

  // The medoids stay where they are, so that no cluster empties.
  Split split{count, std::vector<int32_t>(graph.halo->size())};
  std::vector<bool> pinned(graph.mine.size());
  for (int32_t cluster = 0; cluster < count; ++cluster) {
    if (!graph.mine.contains(medoids[cluster])) continue;
    split.clusters[medoids[cluster] - graph.mine.first] = cluster;
    pinned[medoids[cluster] - graph.mine.first] = true;
  }
  join_nearest(points, replicate_rows(comm, points, graph.mine, medoids), pinned, split.clusters);
  for (int step = 0; step < centring_steps; ++step) {
    join_nearest(points, unit_centres(comm, points, split.clusters, count), pinned, split.clusters);
  }
  const auto phase = context.monitor.phase("moves");
  move_border_nodes(context, graph, pinned, count, split.clusters);

  int64_t inside = 0;
  for (size_t node = 0; node < graph.mine.size(); ++node) inside += weight_within(graph, split.clusters, node);
  split.within = static_cast<double>(comm.sum(inside)) / static_cast<double>(graph.volume);
  for (const int64_t volume : volumes_of(comm, graph, split.clusters, count)) {
    split.chance += std::pow(static_cast<double>(volume) / static_cast<double>(graph.volume), 2);
  }
  split.clusters.resize(graph.mine.size());
  return split;
}

std::vector<std::vector<int64_t>> typical_nodes(Communicator& comm, const Graph& graph, const HeatCoordinates& heat,
                                                const Split& split, size_t most) {
  const Points points = heat.for_clusters(split.count),
               centres = unit_centres(comm, points, split.clusters, split.count);
  NeighborLists mine(split.count, most), all(split.count, most);
  for (size_t node = 0; node < points.size(); ++node) {
    const int32_t cluster = split.clusters[node];
    mine.offer(cluster, {distance(Distance::angle, points[node], centres[cluster], points.bins),
                         graph.mine.first + static_cast<int64_t>(node)});
  }
  const std::vector<Neighbor> offered = comm.concatenate(mine.entries());
  for (size_t i = 0; i < offered.size(); ++i) all.offer(i / most % split.count, offered[i]);
  std::vector<std::vector<int64_t>> nodes(split.count);
  for (size_t i = 0; i < all.entries().size(); ++i) {
    if (all.entries()[i].found()) nodes[i / most].push_back(all.entries()[i].position);
  }
  return nodes;
}

}  // namespace aitch
