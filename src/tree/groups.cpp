#include "tree/groups.hpp"

#include <cmath>
#include <numeric>
#include <set>
#include <unordered_map>

#include "parallel/records.hpp"

namespace aitch {
namespace {

/// Replaces each label by its place among those that occur, and returns those in order.
std::vector<int64_t> compact(std::span<int64_t> labels) {
  std::unordered_map<int64_t, int64_t> arrivals;
  std::vector<int64_t> seen;
  for (int64_t& label : labels) {
    const auto [entry, is_new] = arrivals.try_emplace(label, std::ssize(seen));
    if (is_new) seen.push_back(label);
    label = entry->second;
  }
  std::ranges::sort(seen);
  std::vector<int64_t> places(seen.size());
  for (int64_t place = 0; place < std::ssize(seen); ++place) places[arrivals[seen[place]]] = place;
  for (int64_t& label : labels) label = places[label];
  return seen;
}

/// Where the tie to `other` is, or would be.
template <class Ties>
auto place_of_tie(Ties& ties, int32_t other) {
  return std::ranges::lower_bound(ties, other, {}, &std::pair<int32_t, double>::first);
}

}  // namespace

Groups Groups::renumbered(std::span<const int32_t> numbers) const {
  Groups result{static_cast<size_t>(std::ranges::max(numbers)) + 1, of_node};
  for (int32_t& group : result.of_node) group = numbers[group];
  return result;
}

std::vector<Tie> ties_between(Communicator& comm, const Graph& graph, std::vector<int64_t> labels,
                              const Partition& owners) {
  labels.resize(graph.halo->size());
  graph.halo->refresh<int64_t>(labels);
  // Each label's ties are summed in a plain array, which must not outgrow the rank's share.
  std::vector<int64_t> seen(std::min<size_t>(owners.total(), labels.size()));
  std::iota(seen.begin(), seen.end(), 0);
  if (seen.size() < owners.total()) seen = compact(labels);
  const std::vector<uint32_t> places(labels.begin(), labels.end());
  std::vector<uint32_t> starts(seen.size() + 1), members(graph.mine.size()), touched;
  for (size_t node = 0; node < members.size(); ++node) ++starts[places[node]];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (auto node = static_cast<uint32_t>(members.size()); node-- > 0;) members[--starts[places[node]]] = node;

  Records<Tie> homeward(comm);
  std::vector<int64_t> sums(seen.size());
  const auto add = [&](uint32_t to, int64_t weight) {
    if (weight > 0 && std::exchange(sums[to], sums[to] + weight) == 0) touched.push_back(to);
  };
  for (uint32_t from = 0; from < seen.size(); ++from) {
    for (const uint32_t node : std::span(members).subspan(starts[from], starts[from + 1] - starts[from])) {
      int64_t loop = graph.degrees[node];
      for (int64_t edge = graph.offsets[node]; edge < graph.offsets[node + 1]; ++edge) {
        add(places[graph.ends[edge]], static_cast<int64_t>(graph.weights[edge]));
        loop -= static_cast<int64_t>(graph.weights[edge]);
      }
      add(from, loop);
    }
    std::ranges::sort(touched);
    for (const uint32_t to : touched)
      homeward.post(owners.owner(seen[from]), {seen[from], seen[to], std::exchange(sums[to], 0)});
    touched.clear();
  }
  std::vector<Tie> ties;
  homeward.deliver().for_each([&](int, const Tie& tie) { ties.push_back(tie); });
  merge_repeats(ties);
  return ties;
}

GroupGraph::GroupGraph(Communicator& comm, const Graph& graph, const Groups& of) : groups(of.count) {
  std::vector<int64_t> sizes(of.count);
  for (const int32_t group : of.of_node) ++sizes[group];
  comm.sum_in_place(sizes);
  for (size_t group = 0; group < of.count; ++group) groups[group].nodes = sizes[group];
  const Partition owners = Partition::even(std::ssize(groups), comm.size());
  for (const Tie& tie : comm.concatenate(ties_between(comm, graph, {of.of_node.begin(), of.of_node.end()}, owners))) {
    Group& from = groups[tie.from];
    const auto weight = static_cast<double>(tie.weight);
    (tie.from == tie.to ? from.inside : from.ties.emplace_back(tie.to, 0).second) = weight;
    from.volume += weight;
    volume += weight;
  }
}

double GroupGraph::Group::tie_to(int32_t other) const {
  const auto tie = place_of_tie(ties, other);
  return tie != ties.end() && tie->first == other ? tie->second : 0;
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
  group.inside += gone.inside + 2 * gone.tie_to(kept);
  for (const auto& [other, weight] : gone.ties) {
    auto& theirs = groups[other].ties;
    const auto old = place_of_tie(theirs, absorbed), tie = place_of_tie(theirs, kept);
    if (tie != theirs.end() && tie->first == kept) {
      tie->second += weight;
    } else if (other != kept) {
      old->first = kept;
      tie <= old ? std::rotate(tie, old, old + 1) : std::rotate(old, old + 1, tie);
      continue;
    }
    theirs.erase(old);
  }
  std::vector<std::pair<int32_t, double>> both;
  std::ranges::merge(std::exchange(group.ties, {}), gone.ties, std::back_inserter(both));
  for (const auto& [other, weight] : both) {
    if (other == kept) continue;
    if (group.ties.empty() || group.ties.back().first != other) group.ties.emplace_back(other, 0);
    group.ties.back().second += weight;
  }
}

Parts cut_by(Communicator& comm, const Groups& parents, const Groups& pieces) {
  const auto pair_of = [&](size_t node) { return int64_t{parents.of_node[node]} << 32 | pieces.of_node[node]; };
  std::set<int64_t> met;
  std::vector<int32_t> last(pieces.count, -1);  // the parent in which each piece was met last; most have only one
  for (size_t node = 0; node < parents.of_node.size(); ++node) {
    if (std::exchange(last[pieces.of_node[node]], parents.of_node[node]) != parents.of_node[node])
      met.insert(pair_of(node));
  }
  std::vector<int64_t> pairs = comm.concatenate(std::vector(met.begin(), met.end()));
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  Parts parts{{pairs.size()}};
  for (const int64_t pair : pairs) parts.parents.push_back(static_cast<int32_t>(pair >> 32));
  std::ranges::fill(last, 0);  // and now its part
  parts.of_node.reserve(parents.of_node.size());
  for (size_t node = 0; node < parents.of_node.size(); ++node) {
    int32_t& part = last[pieces.of_node[node]];
    if (pairs[part] != pair_of(node))
      part = static_cast<int32_t>(std::ranges::lower_bound(pairs, pair_of(node)) - pairs.begin());
    parts.of_node.push_back(part);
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
