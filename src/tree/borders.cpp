#include "tree/borders.hpp"

#include "kernels/distance.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/random.hpp"
#include "medoids/cluster_means.hpp"

namespace aitch {
namespace {

constexpr int centring_steps = 3, half_sweeps = 8;
constexpr double settled_share = 0.85;  // of a node's ties in its own cluster, with which it is on no border
constexpr double stray_share = 0.25;
constexpr double size_price = 2, most_price = 0.4;

/// Collective.
Points unit_centres(Communicator& comm, const Points& points, std::span<const int32_t> clusters, size_t count) {
  Points centres = cluster_means(comm, points, numbers_in({0, std::ssize(points)}), clusters,
                                 {0, static_cast<int64_t>(count)}, points.bins);
  for (size_t cluster = 0; cluster < count; ++cluster) kernels::scale_to_length(centres.values_of(cluster));
  return centres;
}

/// Everything is collective.
class Borders {
 public:
  Borders(const Context& context, const Graph& graph, const Groups* parents, const Groups& clusters)
      : context_(context),
        graph_(graph),
        count_(clusters.count),
        clusters_(clusters.of_node),
        parents_(count_, parents == nullptr ? 0 : static_cast<int64_t>(count_)),
        ties_(count_) {
    constexpr int node_bits = 40;
    clusters_.resize(graph.halo->size());
    graph.halo->refresh<int32_t>(clusters_);
    std::vector<int64_t> insides(count_), anchors(count_);
    for (size_t node = 0; node < graph.mine.size(); ++node) {
      const int32_t own = clusters_[node];
      int64_t inside = 0;
      for (int64_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge)
        inside += clusters_[graph.ends[edge]] == own ? static_cast<int32_t>(graph.weights[edge]) : 0;
      insides[own] += inside;
      const int64_t hold = std::min<int64_t>(inside + 1, 1 << 22);
      anchors[own] = std::min(anchors[own], -(hold << node_bits | (graph.mine.first + static_cast<int64_t>(node))));
      if (parents != nullptr) parents_[own] = parents->of_node[node];
      if (static_cast<double>(inside) < settled_share * static_cast<double>(graph.degrees[node]))
        border_.push_back(static_cast<uint32_t>(node));
    }
    context.comm.sum_in_place(insides);
    context.comm.min_in_place(anchors);
    if (parents != nullptr) context.comm.min_in_place(parents_);
    std::erase_if(border_, [&](uint32_t node) {  // each cluster's most tightly held node stays
      return -anchors[clusters_[node]] % (int64_t{1} << node_bits) == graph.mine.first + node;
    });
    const std::vector<int64_t> volumes = this->volumes();
    for (size_t cluster = 0; cluster < count_; ++cluster) {
      apart_.push_back(leaving_share(static_cast<double>(volumes[cluster]), static_cast<double>(insides[cluster]),
                                     static_cast<double>(graph.volume)) <= apart_share);
    }
  }

  /// The heat coordinates can be blind to a small cluster, so no node moves between two that are apart.
  void join_nearest_centres(const Points& points) {
    const Points centres = unit_centres(context_.comm, points, clusters_, count_);
    move([](uint32_t) { return true; },
         [&](uint32_t node, int32_t cluster, float) {
           const int32_t own = clusters_[node];
           return cluster != own && (apart_[own] && apart_[cluster])
                      ? -2
                      : kernels::dot(points[node].values, centres[cluster].values);
         });
  }

  /// Half of the nodes move at a time, or neighbours would swap clusters for ever.
  void follow_ties(int half) {
    const uint64_t key = random_key(context_.seed, "atlas.moves", half / 2);
    const std::vector<int64_t> volumes = this->volumes();

    std::vector<int64_t> wholes(count_);
    for (size_t cluster = 0; cluster < count_; ++cluster) wholes[parents_[cluster]] += volumes[cluster];
    move([&](uint32_t node) { return mix(key + graph_.mine.first + node) % 2 == half % 2; },
         [&](uint32_t node, int32_t cluster, float tie) {
           // Without a price on size, large clusters would nibble away small ones; with no cap, the reverse.
           const int64_t others = volumes[cluster] - (cluster == clusters_[node] ? graph_.degrees[node] : 0);
           return tie - static_cast<double>(graph_.degrees[node]) *
                            std::min(size_price * static_cast<double>(others) /
                                         static_cast<double>(wholes[parents_[cluster]]),
                                     most_price);
         });
  }

  std::vector<int32_t> clusters() const { return {clusters_.begin(), clusters_.begin() + std::ssize(graph_.degrees)}; }

 private:
  std::vector<int64_t> volumes() const {
    std::vector<int64_t> volumes(count_);
    for (size_t node = 0; node < graph_.mine.size(); ++node) volumes[clusters_[node]] += graph_.degrees[node];
    context_.comm.sum_in_place(volumes);
    return volumes;
  }

  /// Each border node that `takes_part` joins the cluster with the highest `worth(node, cluster, its tie to that)`.
  template <class TakesPart, class Worth>
  void move(TakesPart takes_part, Worth worth) {
    std::vector<std::pair<uint32_t, int32_t>> moves;
    for (const uint32_t node : border_) {
      if (!takes_part(node)) continue;
      const int64_t first = graph_.offsets[node], end = graph_.offsets[node + 1];
      for (int64_t edge = first; edge < end; ++edge) ties_[clusters_[graph_.ends[edge]]] += graph_.weights[edge];
      int32_t best = clusters_[node];
      double most = worth(node, best, std::exchange(ties_[best], 0));
      for (int64_t edge = first; edge < end; ++edge) {
        const int32_t cluster = clusters_[graph_.ends[edge]];
        const float tie = std::exchange(ties_[cluster], 0);
        if (tie == 0 || parents_[cluster] != parents_[best]) continue;
        // Amid noise a node is hardly tied to any cluster, so a stray tie would draw it to a small one that is apart.
        if (apart_[cluster] && tie <= stray_share * static_cast<double>(graph_.degrees[node])) continue;
        if (const double value = worth(node, cluster, tie); value > most)
          std::tie(best, most) = std::pair(cluster, value);
      }
      moves.emplace_back(node, best);
    }
    for (const auto& [node, cluster] : moves) clusters_[node] = cluster;
    graph_.halo->refresh<int32_t>(clusters_);
  }

  const Context& context_;
  const Graph& graph_;
  size_t count_;
  std::vector<int32_t> clusters_;  // of this rank's nodes and the halo's
  std::vector<int64_t> parents_;   // of each cluster
  std::vector<bool> apart_;
  std::vector<uint32_t> border_;
  std::vector<float> ties_;  // zeros, between nodes
};

}  // namespace

void smooth_borders(const Context& context, const Graph& graph, const HeatCoordinates* heat, const Groups* parents,
                    Groups& clusters) {
  const auto phase = context.monitor.phase("borders");
  Borders borders(context, graph, parents, clusters);
  if (heat != nullptr && clusters.count <= most_heat_clusters) {
    const Points points = heat->for_clusters(clusters.count);
    for (int step = 0; step < centring_steps; ++step) borders.join_nearest_centres(points);
  }
  for (int half = 0; half < half_sweeps; ++half) borders.follow_ties(half);
  clusters.of_node = borders.clusters();
}

std::vector<std::vector<int64_t>> typical_nodes(Communicator& comm, const Graph& graph, const HeatCoordinates& heat,
                                                const Groups& clusters, size_t most) {
  const Points points = heat.for_clusters(most_heat_clusters),
               centres = unit_centres(comm, points, clusters.of_node, clusters.count);
  NeighborLists mine(clusters.count, most), all(clusters.count, most);
  for (size_t node = 0; node < points.size(); ++node) {
    const int32_t cluster = clusters.of_node[node];
    mine.offer(cluster, {distance(Distance::angle, points[node], centres[cluster], points.bins),
                         graph.mine.first + static_cast<int64_t>(node)});
  }
  const std::vector<Neighbor> offered = comm.concatenate(mine.entries());
  for (size_t i = 0; i < offered.size(); ++i) all.offer(i / most % clusters.count, offered[i]);
  std::vector<std::vector<int64_t>> nodes(clusters.count);
  for (size_t i = 0; i < all.entries().size(); ++i) {
    if (all.entries()[i].found()) nodes[i / most].push_back(all.entries()[i].position);
  }
  return nodes;
}

}  // namespace aitch
