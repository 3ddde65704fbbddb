#include "tree/borders.hpp"

#include <bit>
#include <cmath>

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

constexpr size_t side_by_side = 16;  // clusterings, of which a node's labels fill half a cache line

/// Up to `Ways` clusterings of one graph. Their clusters are numbered on, from one to the next. Everything is
/// collective but the accessors.
template <size_t Ways>
class Borders {
 public:
  Borders(const Context& context, const Graph& graph, const Groups* parents, std::span<Groups* const> clusterings)
      : context_(context), graph_(graph), clusterings_(clusterings), labels_(graph.halo->size()) {
    for (const Groups* groups : clusterings) {
      for (size_t node = 0; node < graph.mine.size(); ++node)
        labels_[node][firsts_.size() - 1] = static_cast<uint16_t>(firsts_.back() + groups->of_node[node]);
      firsts_.push_back(checked_cast<uint16_t>(firsts_.back() + groups->count));
    }
    graph.halo->refresh<Labels>(labels_);
    parents_.resize(count());
    for (size_t way = 0; way < ways(); ++way) {
      const auto first = static_cast<int64_t>(firsts_[way]);
      std::fill(parents_.begin() + first, parents_.end(), parents == nullptr ? first : INT64_MAX);
      for (size_t node = 0; parents != nullptr && node < graph.mine.size(); ++node)
        parents_[labels_[node][way]] = first + parents->of_node[node];
    }
    if (parents != nullptr) context.comm.min_in_place(parents_);
    find_borders();
  }

  std::pair<double, double> within_and_chance(size_t way) const {
    double within = 0, chance = 0;
    for (size_t cluster = firsts_[way]; cluster < firsts_[way + 1]; ++cluster) {
      within += static_cast<double>(insides_[cluster]) / static_cast<double>(graph_.volume);
      chance += std::pow(static_cast<double>(volumes_[cluster]) / static_cast<double>(graph_.volume), 2);
    }
    return {within, chance};
  }

  /// The heat coordinates can be blind to a small cluster, so no node moves between two that are apart.
  void join_nearest_centres(const HeatCoordinates& heat) {
    std::vector<std::vector<float>> fadings(ways());  // empty for too many clusters
    std::vector<float> room(heat.eigenvalues.size());
    ClusterSums sums(count(), room.size());
    for (size_t way = 0; way < ways(); ++way) {
      if (clusterings_[way]->count <= most_heat_clusters) fadings[way] = heat.fading(clusterings_[way]->count);
    }
    if (std::ranges::all_of(fadings, &std::vector<float>::empty)) return;
    for (size_t node = 0; node < graph_.mine.size(); ++node) {
      for (size_t way = 0; way < ways(); ++way) sums.add(labels_[node][way], {heat.of_node(node, fadings[way], room)});
    }
    for (int step = 0; step < centring_steps; ++step) {
      Points centres = sums.means(context_.comm);
      for (size_t way = 0; way < ways(); ++way) {
        for (size_t cluster = firsts_[way]; cluster < firsts_[way + 1]; ++cluster)
          kernels::scale_to_length(centres.values_of(cluster).first(fadings[way].size()));
      }
      move([](uint32_t) { return true; },
           [&](uint32_t node, size_t way, uint16_t own) {
             if (fadings[way].empty()) return own;
             const std::span<const float> point = heat.of_node(node, fadings[way], room);
             const uint16_t best = best_cluster(node, way, [&](uint16_t cluster, float) {
               return cluster != own && apart_[own] && apart_[cluster]
                          ? -2
                          : kernels::dot(point, centres[cluster].values.first(point.size()));
             });
             if (best == own) return own;
             sums.remove(own, {point});
             sums.add(best, {point});
             return best;
           });
    }
  }

  /// Half of the nodes move at a time, or neighbours would swap clusters for ever.
  void follow_ties(int half) {
    const uint64_t key = random_key(context_.seed, "atlas.moves", half / 2);
    volumes_ = my_volumes_;
    context_.comm.sum_in_place(volumes_);
    std::vector<int64_t> wholes(count());
    for (size_t cluster = 0; cluster < count(); ++cluster) wholes[parents_[cluster]] += volumes_[cluster];
    move([&](uint32_t node) { return mix(key + graph_.mine.first + node) % 2 == half % 2; },
         [&](uint32_t node, size_t way, uint16_t own) {
           return best_cluster(node, way, [&](uint16_t cluster, float tie) {
             // Without a price on size, large clusters would nibble away small ones; with no cap, the reverse.
             const int64_t others = volumes_[cluster] - (cluster == own ? graph_.degrees[node] : 0);
             return tie - static_cast<double>(graph_.degrees[node]) *
                              std::min(size_price * static_cast<double>(others) /
                                           static_cast<double>(wholes[parents_[cluster]]),
                                       most_price);
           });
         });
  }

  void hand_back() const {
    for (size_t way = 0; way < ways(); ++way) {
      for (size_t node = 0; node < graph_.mine.size(); ++node)
        clusterings_[way]->of_node[node] = labels_[node][way] - firsts_[way];
    }
  }

 private:
  using Labels = std::array<uint16_t, Ways>;
  struct BorderNode {
    uint32_t node;
    uint32_t ways;  // a bit for each clustering in which it is one
  };

  size_t ways() const { return clusterings_.size(); }
  size_t count() const { return firsts_.back(); }

  /// In each clustering, the weight of a node's edges that end in its own cluster.
  std::array<int32_t, Ways> ties_inside(size_t node) const {
    const Labels own = labels_[node];
    std::array<int32_t, Ways> inside{};
    for (int64_t edge = graph_.offsets[node]; edge < graph_.offsets[node + 1]; ++edge) {
      const Labels& far = labels_[graph_.ends[edge]];
      const auto weight = static_cast<uint16_t>(graph_.weights[edge]);
      for (size_t way = 0; way < Ways; ++way) inside[way] += static_cast<uint16_t>(far[way] == own[way] ? weight : 0);
    }
    return inside;
  }

  void find_borders() {
    constexpr int node_bits = 40;
    std::vector<int64_t> anchors(count());
    insides_ = my_volumes_ = anchors;
    for (uint32_t node = 0; node < graph_.mine.size(); ++node) {
      const std::array<int32_t, Ways> inside = ties_inside(node);
      uint32_t on_border = 0;
      for (size_t way = 0; way < ways(); ++way) {
        const uint16_t own = labels_[node][way];
        insides_[own] += inside[way];
        my_volumes_[own] += graph_.degrees[node];
        const int64_t hold = std::min(inside[way] + 1, 1 << 22);
        anchors[own] = std::min(anchors[own], -(hold << node_bits | (graph_.mine.first + node)));
        on_border |= (inside[way] < settled_share * static_cast<double>(graph_.degrees[node]) ? 1U : 0U) << way;
      }
      if (on_border != 0) border_.push_back({node, on_border});
    }
    volumes_ = my_volumes_;
    context_.comm.sum_in_place(insides_);
    context_.comm.sum_in_place(volumes_);
    context_.comm.min_in_place(anchors);
    for (size_t way = 0; way < ways(); ++way) {
      for (size_t cluster = firsts_[way]; cluster < firsts_[way + 1]; ++cluster) {
        apart_.push_back(leaving_share(static_cast<double>(volumes_[cluster]), static_cast<double>(insides_[cluster]),
                                       static_cast<double>(graph_.volume)) <= apart_share);
        // Each cluster's most tightly held node stays.
        const int64_t anchor = -anchors[cluster] % (int64_t{1} << node_bits) - graph_.mine.first;
        const auto found =
            std::ranges::lower_bound(border_, anchor, {}, [](BorderNode one) -> int64_t { return one.node; });
        if (found != border_.end() && found->node == anchor) found->ways &= ~(1U << way);
      }
    }
    ties_.resize(count());
  }

  /// Of the clusters round a node, that with the highest `worth(cluster, the node's tie to it)`.
  template <class Worth>
  uint16_t best_cluster(uint32_t node, size_t way, Worth worth) {
    const uint16_t own = labels_[node][way];
    const int64_t first = graph_.offsets[node], end = graph_.offsets[node + 1], degree = graph_.degrees[node];
    leaving_.resize(std::max<size_t>(leaving_.size(), end - first));
    size_t count = 0;
    for (int64_t edge = first; edge < end; ++edge) {  // which edges leave cannot be predicted
      const uint16_t cluster = labels_[graph_.ends[edge]][way];
      leaving_[count] = {cluster, static_cast<uint16_t>(graph_.weights[edge])};
      count += cluster != own ? 1 : 0;
    }
    int64_t inside = degree;
    for (const auto& [cluster, weight] : std::span(leaving_).first(count)) {
      ties_[cluster] += weight;
      inside -= weight;
    }
    uint16_t best = own;
    double most = worth(own, static_cast<float>(inside));
    for (const auto& [cluster, weight] : std::span(leaving_).first(count)) {
      const auto tie = static_cast<float>(std::exchange(ties_[cluster], 0));
      if (tie == 0 || parents_[cluster] != parents_[own]) continue;
      // Amid noise a node is hardly tied to any cluster, so a stray tie would draw it to a small one that is apart.
      if (apart_[cluster] && tie <= stray_share * static_cast<double>(degree)) continue;
      if (const double value = worth(cluster, tie); value > most) std::tie(best, most) = std::pair(cluster, value);
    }
    return best;
  }

  /// Each border node that `takes_part` joins the cluster `choose(node, way, its own)`, and all at once.
  template <class TakesPart, class Choose>
  void move(TakesPart takes_part, Choose choose) {
    std::vector<std::tuple<uint32_t, uint16_t, uint16_t>> moves;
    for (const BorderNode& one : border_) {
      if (!takes_part(one.node)) continue;
      for (uint32_t left = one.ways; left != 0; left &= left - 1) {
        const int way = std::countr_zero(left);
        const uint16_t own = labels_[one.node][way], best = choose(one.node, way, own);
        if (best != own) moves.emplace_back(one.node, way, best);
      }
    }
    for (const auto& [node, way, cluster] : moves) {
      my_volumes_[std::exchange(labels_[node][way], cluster)] -= graph_.degrees[node];
      my_volumes_[cluster] += graph_.degrees[node];
    }
    graph_.halo->refresh<Labels>(labels_);
  }

  const Context& context_;
  const Graph& graph_;
  std::span<Groups* const> clusterings_;
  std::vector<uint16_t> firsts_{0};  // the first cluster of each clustering, and the number of all
  std::vector<Labels> labels_;       // of this rank's nodes and the halo's
  std::vector<BorderNode> border_;
  // For each cluster.
  std::vector<int64_t> parents_, insides_, volumes_, my_volumes_;
  std::vector<bool> apart_;
  std::vector<int32_t> ties_;                           // zeros, between nodes
  std::vector<std::pair<uint16_t, uint16_t>> leaving_;  // one node's edges to other clusters, with their weights
};

/// Collective. Calls `work(borders, how many clusterings they have)` until all have had their turn.
template <class Work>
void in_turns(const Context& context, const Graph& graph, const Groups* parents, std::span<Groups* const> clusterings,
              Work work) {
  for (size_t first = 0; first < clusterings.size(); first += side_by_side) {
    const auto some = clusterings.subspan(first, std::min(side_by_side, clusterings.size() - first));
    if (some.size() == 1) {
      work(Borders<1>(context, graph, parents, some), some.size());
    } else {
      work(Borders<side_by_side>(context, graph, parents, some), some.size());
    }
  }
}

}  // namespace

void smooth_borders(const Context& context, const Graph& graph, const HeatCoordinates* heat, const Groups* parents,
                    std::span<Groups* const> clusterings) {
  const auto phase = context.monitor.phase("borders");
  in_turns(context, graph, parents, clusterings, [&](auto borders, size_t) {
    if (heat != nullptr) borders.join_nearest_centres(*heat);
    for (int half = 0; half < half_sweeps; ++half) borders.follow_ties(half);
    borders.hand_back();
  });
}

std::vector<std::pair<double, double>> within_and_chance(const Context& context, const Graph& graph,
                                                         std::span<Groups* const> clusterings) {
  std::vector<std::pair<double, double>> shares;
  in_turns(context, graph, nullptr, clusterings, [&](const auto& borders, size_t ways) {
    for (size_t way = 0; way < ways; ++way) shares.push_back(borders.within_and_chance(way));
  });
  return shares;
}

}  // namespace aitch
