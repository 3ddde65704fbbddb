#include "tree/groups.hpp"

#include <set>

#include <cmath>

namespace aitch {

Groups Groups::renumbered(std::span<const int32_t> numbers) const {
  Groups result{static_cast<size_t>(std::ranges::max(numbers)) + 1, of_node};
  for (int32_t& group : result.of_node) group = numbers[group];
  return result;
}

std::vector<Tie> ties_between(const Graph& graph, std::vector<int64_t> labels) {
  labels.resize(graph.halo->size());
  graph.halo->refresh<int64_t>(labels);
  // The labels that this rank sees get numbers from 0, so that each one's ties can be summed in a plain array.
  std::vector<uint32_t> order = numbers_in({0, std::ssize(labels)}), places(labels.size());
  std::ranges::stable_sort(order, {}, [&](uint32_t node) { return labels[node]; });
  std::vector<int64_t> seen;
  for (const uint32_t node : order) {
    if (seen.empty() || seen.back() != labels[node]) seen.push_back(labels[node]);
    places[node] = static_cast<uint32_t>(seen.size() - 1);
  }
  std::vector<Tie> ties;
  std::vector<int64_t> sums(seen.size());
  std::vector<uint32_t> touched;
  const auto add = [&](uint32_t to, int64_t weight) {
    if (weight > 0 && std::exchange(sums[to], sums[to] + weight) == 0) touched.push_back(to);
  };
  for (size_t i = 0; i < order.size(); ++i) {
    const uint32_t node = order[i], from = places[node];
    if (node < graph.mine.size()) {
      int64_t loop = graph.degrees[node];
      for (int64_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
        add(places[graph.ends[edge]], static_cast<int64_t>(graph.weights[edge]));
        loop -= static_cast<int64_t>(graph.weights[edge]);
      }
      add(from, loop);
    }
    if (i + 1 < order.size() && places[order[i + 1]] == from) continue;
    std::ranges::sort(touched);
    for (const uint32_t to : touched) ties.push_back({seen[from], seen[to], std::exchange(sums[to], 0)});
    touched.clear();
  }
  return ties;
}

GroupGraph::GroupGraph(Communicator& comm, const Graph& graph, const Groups& of) : groups(of.count) {
  std::vector<int64_t> sizes(of.count);
  for (const int32_t group : of.of_node) ++sizes[group];
  comm.sum_in_place(sizes);
  for (size_t group = 0; group < of.count; ++group) groups[group].nodes = sizes[group];
  // Doubles hold these whole numbers exactly, so the order of the sums does not matter.
  for (const Tie& tie : comm.concatenate(ties_between(graph, {of.of_node.begin(), of.of_node.end()}))) {
    Group& from = groups[tie.from];
    const auto weight = static_cast<double>(tie.weight);
    (tie.from == tie.to ? from.inside : from.ties[static_cast<int32_t>(tie.to)]) += weight;
    from.volume += weight;
    volume += weight;
  }
}

std::pair<double, double> GroupGraph::within_and_chance() const {
  double within = 0, chance = 0;
  for (const Group& group : groups) {
    within += group.inside / volume;
    chance += std::pow(group.volume / volume, 2);
  }
  return {within, chance};
}

void GroupGraph::merge(int32_t kept, int32_t absorbed) {
  const Group gone = std::exchange(groups[absorbed], {});
  Group& group = groups[kept];
  group.nodes += gone.nodes;
  group.volume += gone.volume;
  group.inside += gone.inside;
  for (const auto& [other, weight] : gone.ties) {
    groups[other].ties.erase(absorbed);
    if (other == kept) {
      group.inside += 2 * weight;
    } else {
      groups[other].ties[kept] = group.ties[other] += weight;
    }
  }
}

Parts cut_by(Communicator& comm, const Groups& parents, const Groups& pieces) {
  const auto pair_of = [&](size_t node) { return int64_t{parents.of_node[node]} << 32 | pieces.of_node[node]; };
  std::set<int64_t> met;
  for (size_t node = 0; node < parents.of_node.size(); ++node) met.insert(pair_of(node));
  std::vector<int64_t> pairs = comm.concatenate(std::vector(met.begin(), met.end()));
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  Parts parts{{pairs.size()}};
  for (const int64_t pair : pairs) parts.parents.push_back(static_cast<int32_t>(pair >> 32));
  for (size_t node = 0; node < parents.of_node.size(); ++node) {
    parts.of_node.push_back(static_cast<int32_t>(std::ranges::lower_bound(pairs, pair_of(node)) - pairs.begin()));
  }
  return parts;
}

std::vector<int32_t> main_overlaps(Communicator& comm, const Groups& groups, const Groups& others) {
  const Parts parts = cut_by(comm, groups, others);
  std::vector<int64_t> sizes(parts.count), number_sums(parts.count), most(groups.count);
  for (size_t node = 0; node < parts.of_node.size(); ++node) {
    ++sizes[parts.of_node[node]];
    number_sums[parts.of_node[node]] += others.of_node[node];
  }
  comm.sum_in_place(sizes);
  comm.sum_in_place(number_sums);
  std::vector<int32_t> main(groups.count);
  for (size_t part = 0; part < parts.count; ++part) {
    if (sizes[part] <= most[parts.parents[part]]) continue;
    most[parts.parents[part]] = sizes[part];
    main[parts.parents[part]] = static_cast<int32_t>(number_sums[part] / sizes[part]);
  }
  return main;
}

Parts pieces_within(Communicator& comm, const Graph& graph, const Groups& parents, const Groups& pieces) {
  const std::vector<int32_t> homes = main_overlaps(comm, pieces, parents);
  const auto stray = static_cast<int32_t>(pieces.count);
  Groups settled{pieces.count + 1, pieces.of_node};
  for (size_t node = 0; node < graph.mine.size(); ++node) {
    if (homes[pieces.of_node[node]] != parents.of_node[node]) settled.of_node[node] = stray;
  }
  std::vector<int32_t> around = settled.of_node;
  around.resize(graph.halo->size());
  graph.halo->refresh<int32_t>(around);
  for (size_t node = 0; node < graph.mine.size(); ++node) {
    float heaviest = 0;
    for (int64_t edge = graph.offsets[node]; around[node] == stray && edge < graph.offsets[node + 1]; ++edge) {
      const int32_t piece = around[graph.ends[edge]];
      if (piece == stray || homes[piece] != parents.of_node[node] || graph.weights[edge] <= heaviest) continue;
      heaviest = graph.weights[edge];
      settled.of_node[node] = piece;
    }
  }
  return cut_by(comm, parents, settled);
}

}  // namespace aitch
