#include "tree/merging.hpp"

#include <cmath>
#include <numeric>
#include <queue>

namespace aitch {
namespace {

constexpr double never = -INFINITY;

Merge merge_of(const GroupGraph& graph, int32_t a, int32_t b) {
  return {a, b, graph[a].tie_to(b), graph[a].volume + graph[b].volume, graph[a].volume * graph[b].volume};
}

/// Merges tied groups, by falling `linkage(a, b, tie)`, until all that are left are `never` to be.
template <class Linkage, class OnMerge>
Merges merge_tied(GroupGraph& graph, Linkage linkage, OnMerge on_merge) {
  struct Offer {
    double linkage;
    int32_t low, high;
    int32_t maker;
    size_t made;  // after this many merges
    bool operator<(const Offer& other) const {
      return std::tie(linkage, other.low, other.high) < std::tie(other.linkage, low, high);
    }
  };
  Merges merges;
  std::vector<size_t> changed(graph.size());
  std::priority_queue<Offer> offers;
  // A group offers only its best merge, and looks round again if that partner has changed by the offer's turn.
  const auto offer = [&](int32_t group) {
    Offer best{never, 0, 0, group, merges.size()};
    for (const auto& [other, tie] : graph[group].ties) {
      const auto [low, high] = std::minmax(group, other);
      best = std::max(best, Offer{linkage(low, high, tie), low, high, group, merges.size()});
    }
    if (best.linkage > never) offers.push(best);
  };
  for (int32_t group = 0; group < graph.size(); ++group) offer(group);
  while (!offers.empty()) {
    const auto [value, low, high, maker, made] = offers.top();
    offers.pop();
    if (made < changed[low] || made < changed[high]) {
      if (made >= changed[maker]) offer(maker);
      continue;
    }
    merges.push_back(merge_of(graph, low, high));
    changed[low] = changed[high] = merges.size();
    on_merge(merges.back());
    graph.merge(low, high);
    offer(low);
  }
  return merges;
}

/// Merges any two groups, by falling `linkage(a, b)`. The `distances` are kept as the means between the groups'
/// members.
template <class Linkage, class OnMerge>
Merges merge_any(Distances& distances, Linkage linkage, OnMerge on_merge) {
  const auto count = static_cast<int32_t>(distances.size());
  std::vector<double> members(count, 1), best(count);
  std::vector<int32_t> partners(count);  // each group's best among the later ones
  const auto consider = [&](int32_t low, int32_t high) {
    if (const double value = members[high] > 0 ? linkage(low, high) : never; value > best[low])
      std::tie(best[low], partners[low]) = std::pair(value, high);
  };
  const auto look_round = [&](int32_t low) {
    best[low] = never;
    for (int32_t high = low + 1; high < count && members[low] > 0; ++high) consider(low, high);
  };
  for (int32_t group = 0; group < count; ++group) look_round(group);
  Merges merges;
  while (std::ranges::max(best) > never) {
    const auto low = static_cast<int32_t>(std::ranges::max_element(best) - best.begin()), high = partners[low];
    merges.push_back({.kept = low, .absorbed = high, .height = distances[low].values[high]});
    on_merge(merges.back());
    const double share = members[high] / (members[low] + members[high]);
    members[low] += std::exchange(members[high], 0);
    for (int32_t other = 0; other < count; ++other) {
      distances.values_of(other)[low] = distances.values_of(low)[other] =
          std::lerp(distances[low].values[other], distances[high].values[other], share);
    }
    for (int32_t group = 0; group <= high; ++group) {
      if (group == low || group == high || partners[group] == low || partners[group] == high) {
        look_round(group);
      } else if (group < low && members[group] > 0) {
        consider(group, low);
      }
    }
  }
  return merges;
}

double plain_linkage(const GroupGraph& graph, int32_t a, int32_t b, double tie) {
  return tie / std::sqrt(graph[a].volume * graph[b].volume);
}

double relative_linkage(const GroupGraph::Group& a, const GroupGraph::Group& b, double tie, double whole,
                        double unlikeness = 1) {
  const auto excess = [&](const GroupGraph::Group& one) {
    return std::max(one.inside - one.volume * one.volume / whole, 1.0);
  };
  return (tie - unlikeness * a.volume * b.volume / whole) / std::sqrt(excess(a) * excess(b));
}

}  // namespace

std::vector<int32_t> after_merges(size_t count, std::span<const Merge> merges) {
  std::vector<int32_t> numbers(count, 0);
  for (const Merge& merge : merges) numbers[merge.absorbed] = -1;
  int32_t next = 0;
  for (int32_t& number : numbers) number = number < 0 ? -1 : next++;
  for (size_t i = merges.size(); i-- > 0;) numbers[merges[i].absorbed] = numbers[merges[i].kept];
  return numbers;
}

Merges merge_into_islands(GroupGraph graph, std::vector<double> seams) {
  const auto whole = [&](int32_t one) {
    return is_island(graph[one].volume, graph[one].inside, seams[one], graph.volume);
  };
  return merge_tied(
      graph,
      [&](int32_t a, int32_t b, double tie) {
        if (whole(a) && whole(b)) return never;
        const GroupGraph::Group& other = graph[whole(a) ? b : a];
        const bool last_resort = (whole(a) || whole(b)) && 2 * tie <= other.volume - other.inside;
        return last_resort ? tie / graph.volume - 1 : plain_linkage(graph, a, b, tie);
      },
      [&](const Merge& merge) {
        seams[merge.kept] = std::max({seams[merge.kept], seams[merge.absorbed], merge.tie});
      });
}

Merges merge_siblings(GroupGraph graph, std::span<const int32_t> parents, bool own_chance) {
  std::vector<double> volumes(std::ranges::max(parents) + 1);
  for (size_t group = 0; group < graph.size(); ++group) volumes[parents[group]] += graph[group].volume;
  const auto has_scrap = [&](int32_t a, int32_t b) {
    constexpr double most_children = 20;
    return std::min(graph[a].nodes, graph[b].nodes) < fewest_in_cluster ||
           (own_chance && most_children * std::min(graph[a].volume, graph[b].volume) < volumes[parents[a]]);
  };
  Merges merges = merge_tied(
      graph,
      [&](int32_t a, int32_t b, double tie) {
        constexpr double first = 1e9;
        if (parents[a] != parents[b]) return never;
        if (has_scrap(a, b)) return first * (1 + plain_linkage(graph, a, b, tie));
        return relative_linkage(graph[a], graph[b], tie, own_chance ? volumes[parents[a]] : graph.volume);
      },
      [&](Merge& merge) { merge.takes_scrap = has_scrap(merge.kept, merge.absorbed); });
  std::vector<int32_t> firsts(volumes.size(), -1);  // no edge joins the siblings that are left
  for (int32_t group = 0; group < graph.size(); ++group) {
    int32_t& first = firsts[parents[group]];
    if (graph[group].nodes == 0) continue;
    if (first < 0) {
      first = group;
      continue;
    }
    merges.push_back(merge_of(graph, first, group));
    merges.back().takes_scrap = has_scrap(first, group);
    graph.merge(first, group);
  }
  return merges;
}

std::vector<int32_t> without_scraps(const GroupGraph& graph, std::span<const int32_t> parents, bool own_chance) {
  const Merges merges = merge_siblings(graph, parents, own_chance);
  return after_merges(graph.size(), {merges.begin(), std::ranges::find(merges, false, &Merge::takes_scrap)});
}

Merges merge_all(const GroupGraph& groups, Distances distances) {
  GroupGraph graph = groups;
  const double usual = std::accumulate(distances.values.begin(), distances.values.end(), 1e-30) /
                       static_cast<double>(distances.values.size());
  return merge_any(
      distances,
      [&](int32_t a, int32_t b) {
        return relative_linkage(graph[a], graph[b], graph[a].tie_to(b), graph.volume, distances[a].values[b] / usual);
      },
      [&](Merge& merge) {
        merge = merge_of(graph, merge.kept, merge.absorbed);
        graph.merge(merge.kept, merge.absorbed);
      });
}

Merges merge_closest(const GroupGraph& groups, std::span<const int32_t> parents, Distances distances) {
  GroupGraph graph = groups;
  return merge_any(
      distances,
      [&](int32_t a, int32_t b) {
        const double tie = graph[a].tie_to(b);
        return parents[a] != parents[b] ? never : tie > 0 ? plain_linkage(graph, a, b, tie) : -distances[a].values[b];
      },
      [&](Merge& merge) {
        merge = merge_of(graph, merge.kept, merge.absorbed);
        graph.merge(merge.kept, merge.absorbed);
      });
}

Merges merge_by_distance(Distances distances) {
  return merge_any(
      distances, [&](int32_t a, int32_t b) { return -distances[a].values[b]; }, [](const Merge&) {});
}

double split_score(double within, double chance, double resolution) {
  const double apart = std::max(1 - chance, 1e-12);
  return (within - chance) / apart * std::pow(apart, 2 * resolution);
}

size_t best_merge_count(std::span<const Merge> merges, double volume, double within, double chance, double resolution) {
  // Coarser clusters are kept unless finer ones gain more than chance could, which grows with the weight that is cut.
  constexpr double doubt = 0.01;
  size_t best = 0;
  double top = split_score(within, chance, resolution);
  for (size_t count = 1; count <= merges.size(); ++count) {
    const Merge& merge = merges[count - 1];
    within += 2 * merge.tie / volume;
    chance += 2 * merge.volume_product / (volume * volume);
    const double score = chance < 1 - 1e-9 ? split_score(within, chance, resolution) : 0;
    top = merge.takes_scrap ? score : std::max(top, score);
    if (score >= top - doubt * (1 - within)) best = count;
  }
  return best;
}

}  // namespace aitch
