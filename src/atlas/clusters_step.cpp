#include <set>

#include <nlohmann/json.hpp>

#include "atlas/steps.hpp"
#include "store/bundle.hpp"
#include "tree/borders.hpp"
#include "tree/levels.hpp"
#include "tree/typical.hpp"

namespace aitch {
namespace {

constexpr std::array<size_t, 16> usual_counts{2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20, 25, 30, 40};
constexpr size_t typical_per_cluster = 5;
constexpr double close_score = 0.02;

/// The clusters of this rank's rows, numbered from the largest down.
struct RowClusters {
  /// Collective. Given each row's group, of `count`.
  RowClusters(Communicator& comm, std::vector<int32_t> groups, size_t count)
      : of_row(std::move(groups)), sizes(count), numbers(count) {
    for (const int32_t group : of_row) {
      if (group >= 0) ++sizes[group];
    }
    comm.sum_in_place(sizes);
    former = numbers_in({0, std::ssize(sizes)});
    std::ranges::stable_sort(former, std::greater(), [&](uint32_t group) { return sizes[group]; });
    std::ranges::sort(sizes, std::greater());
    for (int32_t place = 0; place < count; ++place) numbers[former[place]] = place;
    for (int32_t& group : of_row) group = group < 0 ? -1 : numbers[group];
  }

  void put_in(std::span<int32_t> table, size_t column, size_t width) const {
    for (size_t row = 0; row < of_row.size(); ++row) table[row * width + column] = of_row[row];
  }

  std::vector<int32_t> of_row;
  std::vector<int64_t> sizes;
  std::vector<int32_t> numbers;  // of each group
  std::vector<uint32_t> former;  // each cluster's group
};

/// Column `i` of a table with `width` columns.
std::vector<int32_t> column_of(std::span<const int32_t> table, size_t i, size_t width) {
  std::vector<int32_t> column(table.size() / width);
  for (size_t row = 0; row < column.size(); ++row) column[row] = table[row * width + i];
  return column;
}

/// Collective. Each cluster's size, medoid and typical rows. The `points` are the nodes' heat coordinates.
Json describe_each(Communicator& comm, Input& input, const AtlasGround& ground, const Points& points,
                   const Groups& groups, const RowClusters& clusters) {
  const Graph& graph = *ground.nodes.graph;
  const auto typical = typical_nodes(comm, graph, points, groups, typical_per_cluster);
  std::vector<int64_t> rows;
  for (const uint32_t group : clusters.former) std::ranges::copy(typical[group], std::back_inserter(rows));
  rows = look_up(comm, graph.owners, ground.nodes.first_rows, rows);
  const std::vector<std::string> names = input.row_names(rows);
  Json described = Json::array();
  for (int64_t first = 0; const uint32_t group : clusters.former) {
    const int64_t end = first + std::ssize(typical[group]);
    described.push_back({{"size", clusters.sizes[described.size()]},
                         {"medoid", rows[first]},
                         {"medoid_name", names[first]},
                         {"typical_rows", std::vector(rows.begin() + first, rows.begin() + end)},
                         {"typical_names", std::vector(names.begin() + first, names.begin() + end)}});
    first = end;
  }
  return described;
}

/// The tree as it is stored.
struct StoredTree {
  std::vector<int32_t> assignments, levels, parents;
  std::vector<int64_t> counts, medoids;
};

/// Collective. Adds "clusters" and "tree" to the summary.
StoredTree describe_tree(Communicator& comm, Input& input, const AtlasGround& ground, const Tree& tree, Json& summary) {
  const size_t depth = tree.levels.size();
  StoredTree stored{.levels = std::vector<int32_t>(ground.nodes.of_row.size() * depth)};
  std::vector<int32_t> above(tree.leaves.count);
  const std::vector<int32_t> leaves = ground.nodes.to_rows<int32_t>(comm, tree.leaves.of_node, 1, -1);
  const Points points = ground.heat.for_clusters(most_heat_clusters);
  summary["tree"]["chosen"] = tree.chosen;
  for (size_t level = 0; level < depth; ++level) {
    const auto& [of_leaf, evidence] = tree.levels[level];
    const Groups groups = tree.leaves.renumbered(of_leaf);
    std::vector<int32_t> of_row = leaves;
    for (int32_t& group : of_row) group = group < 0 ? -1 : of_leaf[group];
    const RowClusters clusters(comm, std::move(of_row), groups.count);
    clusters.put_in(stored.levels, level, depth);
    std::vector<int32_t> parents(groups.count);
    for (size_t leaf = 0; leaf < above.size(); ++leaf) {
      const int32_t cluster = clusters.numbers[of_leaf[leaf]];
      parents[cluster] = std::exchange(above[leaf], cluster);
    }
    std::ranges::copy(parents, std::back_inserter(stored.parents));
    stored.counts.push_back(std::ssize(parents));

    const Json described = describe_each(comm, input, ground, points, groups, clusters);
    Json& listed = summary["tree"]["levels"].emplace_back();
    for (size_t cluster = 0; cluster < groups.count; ++cluster) {
      const Evidence& own = evidence[clusters.former[cluster]];
      stored.medoids.push_back(described[cluster]["medoid"]);
      listed.push_back({{"size", clusters.sizes[cluster]},
                        {"parent", parents[cluster]},
                        {"medoid", stored.medoids.back()},
                        {"apart", std::ranges::count(parents, parents[cluster]) > 1 ? Json(own.apart) : Json()},
                        {"tied_to_siblings", own.tied_share}});
    }
    if (level != tree.chosen) continue;
    stored.assignments = clusters.of_row;
    summary["clusters"] = described;
  }
  return stored;
}

/// Collective. The clusters of this rank's rows for each of `counts`, a column each. Adds their scores to the summary.
std::vector<int32_t> describe_alternatives(const Context& context, const AtlasNodes& nodes,
                                           const NaturalClusters& natural, const ClusterLadder& ladder,
                                           std::span<const int64_t> counts, const Groups& chosen, double resolution,
                                           Json& summary) {
  context.monitor.progress("clustering", 0, 1);
  std::vector<Groups> clusterings = counts.size() == 1 ? std::vector{chosen} : ladder.with(counts);
  context.checkpoint.stop_if_signalled();
  std::vector<Groups*> all;
  std::vector<int32_t> table(nodes.first_rows.size() * counts.size());
  for (Groups& groups : clusterings) {
    for (size_t node = 0; node < groups.of_node.size(); ++node)
      table[node * counts.size() + all.size()] = groups.of_node[node];
    all.push_back(&groups);
  }
  table = nodes.to_rows<int32_t>(context.comm, table, counts.size(), -1);
  const std::vector<std::pair<double, double>> shares = within_and_chance(context, *nodes.graph, all);
  double of_chosen = 0;
  for (size_t i = 0; i < counts.size(); ++i) {
    RowClusters(context.comm, column_of(table, i, counts.size()), counts[i]).put_in(table, i, counts.size());
    const auto [within, chance] = shares[i];
    const double score = split_score(within, chance, resolution);
    summary["tried"].push_back({{"clusters", counts[i]}, {"score", score}, {"within", within}, {"chance", chance}});
    if (counts[i] == chosen.count) of_chosen = score;
  }
  // No number is as good that merges islands, or that cuts noise; and none is if all the clusters are islands.
  const size_t islands = std::set(natural.island_of_cluster.begin(), natural.island_of_cluster.end()).size();
  const bool has_noise = std::ranges::count(natural.is_noise, true) > 0;
  const auto could_do = [&](size_t count) {
    return islands < chosen.count && count >= islands && (count < chosen.count || (count > chosen.count && !has_noise));
  };
  summary["nearly_as_good"] = Json::array();
  for (Json& trial : summary["tried"]) {
    const double excess = (trial["score"].get<double>() - of_chosen) / (of_chosen > 0 ? of_chosen : 1);
    trial["score"] = 1 + excess;
    if (could_do(trial["clusters"]) && std::abs(excess) <= close_score)
      summary["nearly_as_good"].push_back(trial["clusters"]);
  }
  return table;
}

}  // namespace

Bundle make_clusters(const Context& context, Input& input, AtlasGround& ground, const AtlasSettings& settings,
                     const Step& step) {
  const Graph& graph = *ground.nodes.graph;
  const double resolution = settings.clusters ? AtlasSettings().resolution : settings.resolution;
  const NaturalClusters& natural = ground.natural(context, resolution);
  const auto phase = context.monitor.phase("tree");
  const size_t count = settings.clusters.value_or(natural.clusters.count);
  const ClusterLadder ladder(context, graph, ground.heat, natural, count);
  const Groups chosen = ladder.with(std::array{static_cast<int64_t>(count)})[0];
  const Tree tree = grow_tree(context, graph, ground.counts, natural, chosen);

  std::set<int64_t> tried{static_cast<int64_t>(count)};
  for (const size_t other : usual_counts) {
    if (!settings.clusters && other <= std::min<size_t>(ladder.most(), graph.total() / fewest_in_cluster))
      tried.insert(static_cast<int64_t>(other));
  }
  const std::vector counts(tried.begin(), tried.end());
  Json summary{{"count", count},
               {"chosen", !settings.clusters},
               {"natural_count", natural.clusters.count},
               {"resolution", settings.resolution}};
  const std::vector<int32_t> alternatives =
      describe_alternatives(context, ground.nodes, natural, ladder, counts, chosen, resolution, summary);
  const StoredTree stored = describe_tree(context.comm, input, ground, tree, summary);
  std::vector<int64_t> medoids;
  std::vector<std::string> medoid_names;
  for (const Json& cluster : summary["clusters"]) {
    medoids.push_back(cluster["medoid"]);
    medoid_names.push_back(cluster["medoid_name"]);
  }

  const auto chosen_level = static_cast<int64_t>(tree.chosen);
  BundleWriter writer = step.writer("atlas clusters");
  writer.add_sharded<int32_t>("assignments", stored.assignments);
  writer.add_replicated<int64_t>("medoids", medoids);
  writer.add_replicated_names("medoid_names", medoid_names);
  writer.add_sharded<int32_t>("levels", stored.levels, tree.levels.size());
  writer.add_replicated<int64_t>("tree/counts", stored.counts);
  writer.add_replicated<int64_t>("tree/chosen", {&chosen_level, 1});
  writer.add_replicated<int32_t>("tree/parents", stored.parents);
  writer.add_replicated<int64_t>("tree/medoids", stored.medoids);
  writer.add_sharded<int32_t>("alternatives", alternatives, counts.size());
  writer.add_replicated<int64_t>("alternative_counts", counts);
  input.describe_rows(writer);
  return step.commit(writer, summary);
}

}  // namespace aitch
