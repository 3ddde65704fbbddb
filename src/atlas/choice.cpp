#include "atlas/choice.hpp"

#include <array>
#include <map>
#include <set>

#include <fmt/core.h>

#include "table/memory_needs.hpp"

namespace aitch {
namespace {

const Stage splits_stage{"atlas.clusters"};
constexpr std::array<size_t, 16> usual_counts{2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20, 25, 30, 40};
constexpr size_t fewest_nodes_per_cluster = 5;  // on average, unless the user asks for more clusters
constexpr size_t steps_per_doubling = 4;
constexpr size_t typical_per_cluster = 5;
constexpr double close_score = 0.98;

/// The graph's assortativity, with a reward for finer clusters. Parting groups that are truly apart does not lower
/// assortativity, however many stray edges there are, and cutting through a group does.
double split_score(const Split& split, double resolution) {
  const double apart = std::max(1 - split.chance, 1e-12);
  return (split.within - split.chance) / apart * std::pow(apart, resolution);
}

/// The splits that have been made, with their checkpoint. Everything is collective.
class Splits {
 public:
  Splits(const Context& context, const Graph& graph, HeatCoordinates heat) : context_(context), graph_(graph) {
    heats_.emplace(usual_most_clusters, std::move(heat));
    auto saved = context.checkpoint.load(splits_stage);
    if (!saved) return;
    const std::vector<int64_t>& counts = saved->integers["counts"];
    std::vector<int32_t> table(graph.mine.size() * counts.size());
    if (!context.checkpoint.load(splits_stage, std::as_writable_bytes(std::span(table)))) return;
    for (size_t i = 0; i < counts.size(); ++i) {
      Split& split = resumed_[counts[i]] = {
          static_cast<size_t>(counts[i]), {}, saved->reals["within"][i], saved->reals["chance"][i]};
      for (size_t at = i; at < table.size(); at += counts.size()) split.clusters.push_back(table[at]);
    }
  }

  std::vector<Split> made;  // by rising count

  /// Makes the splits that are not yet made.
  void add(const std::vector<size_t>& counts) {
    std::map<size_t, std::vector<size_t>> wanted;  // by the coordinates that serve for them
    for (const size_t count : std::set(counts.begin(), counts.end())) {
      if (auto resumed = resumed_.extract(count)) insert(std::move(resumed.mapped()));
      if (!std::ranges::binary_search(made, count, {}, &Split::count))
        wanted[most_clusters_solved_for(count)].push_back(count);
    }
    for (const auto& [most, some] : wanted) {
      const HeatCoordinates& heat = heat_for(most);
      for (const std::vector<int64_t>& medoids : sample_medoids(context_, graph_, heat, some)) {
        insert(split_graph(context_, graph_, heat, medoids));
        context_.monitor.progress("clustering", static_cast<double>(made.size()), usual_counts.size() + 2);
        if (context_.checkpoint.due()) save();
      }
    }
  }

  const HeatCoordinates& heat_for(size_t count) {
    const size_t most = most_clusters_solved_for(count);
    if (!heats_.contains(most)) {
      require_memory(context_, heat_memory(graph_.total(), graph_.length, most),
                     fmt::format("finding up to {} clusters", most));
      heats_.emplace(most, heat_coordinates(context_, graph_, most));
    }
    return heats_.at(most);
  }

 private:
  void insert(Split split) {
    const auto place = std::ranges::lower_bound(made, split.count, {}, &Split::count);
    made.insert(place, std::move(split));
  }

  void save() const {
    StageState state;
    std::vector<int32_t> table(graph_.mine.size() * made.size());
    for (size_t i = 0; i < made.size(); ++i) {
      state.integers["counts"].push_back(static_cast<int64_t>(made[i].count));
      state.reals["within"].push_back(made[i].within);
      state.reals["chance"].push_back(made[i].chance);
      for (size_t node = 0; node < graph_.mine.size(); ++node) table[node * made.size() + i] = made[i].clusters[node];
    }
    context_.checkpoint.save(splits_stage, state, std::as_bytes(std::span(table)));
  }

  const Context& context_;
  const Graph& graph_;
  std::map<size_t, HeatCoordinates> heats_;
  std::map<size_t, Split> resumed_;
};

/// Collective. Goes on while the best count is the last, and then closes in on it.
void try_counts(Splits& splits, int64_t nodes, double resolution) {
  const size_t limit = std::clamp<size_t>(nodes / fewest_nodes_per_cluster, 2, max_atlas_clusters);
  std::vector<size_t> counts(usual_counts.begin(), usual_counts.end());
  for (size_t& count : counts) count = std::min(count, limit);
  splits.add(counts);
  const auto best = [&] { return choose_split(splits.made, resolution).first; };
  while (best() + 1 == splits.made.size() && splits.made.back().count < limit) {
    const size_t last = splits.made.back().count;
    for (size_t step = 1; step <= steps_per_doubling; ++step) {
      counts.push_back(std::min(limit, last + last * step / steps_per_doubling));
    }
    splits.add(counts);
  }
  for (size_t before = 0; before != splits.made.size();) {
    before = splits.made.size();
    const size_t at = best(), count = splits.made[at].count;
    const size_t lower = splits.made[at == 0 ? 0 : at - 1].count,
                 higher = splits.made[std::min(at + 1, before - 1)].count;
    splits.add({(lower + count) / 2, (count + higher) / 2});
  }
}

}  // namespace

std::pair<size_t, std::vector<double>> choose_split(std::span<const Split> tried, double resolution) {
  std::vector<double> scores(tried.size());
  for (size_t i = 0; i < tried.size(); ++i) scores[i] = split_score(tried[i], resolution);
  const size_t best = std::ranges::max_element(scores) - scores.begin();
  const double top = scores[best];
  for (double& value : scores) value = 1 + (value - top) / std::max(std::abs(top), 1e-9);
  return {best, scores};
}

ClusterChoice choose_clusters(const Context& context, const Graph& graph, HeatCoordinates heat,
                              const AtlasSettings& settings) {
  const auto phase = context.monitor.phase("cluster");
  Splits splits(context, graph, std::move(heat));
  if (settings.clusters) {
    splits.add({static_cast<size_t>(*settings.clusters)});
  } else {
    try_counts(splits, graph.total(), settings.resolution);
  }
  ClusterChoice choice{std::move(splits.made)};
  std::tie(choice.chosen, choice.scores) = choose_split(choice.tried, settings.resolution);
  for (size_t i = 0; i < choice.tried.size(); ++i) {
    if (i != choice.chosen && choice.scores[i] >= close_score) choice.close.push_back(choice.tried[i].count);
  }
  const Split& chosen = choice.tried[choice.chosen];
  choice.typical = typical_nodes(context.comm, graph, splits.heat_for(chosen.count), chosen, typical_per_cluster);
  return choice;
}

}  // namespace aitch
