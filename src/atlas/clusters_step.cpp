#include <numeric>

#include <nlohmann/json.hpp>

#include "atlas/choice.hpp"
#include "atlas/markers.hpp"
#include "atlas/steps.hpp"
#include "store/bundle.hpp"

namespace aitch {
namespace {

constexpr size_t markers_in_summary = 10;

struct SizedCluster {
  int32_t former_number;
  int64_t rows;
};

/// Collective. Renumbers the rows' clusters from the largest down, and returns them in that order.
std::vector<SizedCluster> number_by_size(Communicator& comm, std::span<int32_t> clusters, size_t count) {
  std::vector<int64_t> sizes(count);
  for (const int32_t cluster : clusters) {
    if (cluster >= 0) ++sizes[cluster];
  }
  comm.sum_in_place(sizes);
  std::vector<SizedCluster> order(count);
  for (int32_t cluster = 0; cluster < count; ++cluster) order[cluster] = {cluster, sizes[cluster]};
  std::ranges::stable_sort(order, std::greater(), &SizedCluster::rows);
  std::vector<int32_t> renumbered(count);
  for (int32_t place = 0; place < count; ++place) renumbered[order[place].former_number] = place;
  for (int32_t& cluster : clusters) cluster = cluster < 0 ? -1 : renumbered[cluster];
  return order;
}

/// Collective. Each cluster's size, medoid and typical rows.
Json describe_each(Communicator& comm, Input& input, const AtlasNodes& nodes, const ClusterChoice& choice,
                   std::span<const SizedCluster> order) {
  std::vector<int64_t> rows;
  for (const SizedCluster& cluster : order) {
    std::ranges::copy(choice.typical[cluster.former_number], std::back_inserter(rows));
  }
  rows = look_up(comm, nodes.graph->owners, nodes.first_rows, rows);
  const std::vector<std::string> names = input.row_names(rows);
  Json clusters = Json::array();
  int64_t first = 0;
  for (const SizedCluster& cluster : order) {
    const int64_t end = first + std::ssize(choice.typical[cluster.former_number]);
    clusters.push_back({{"size", cluster.rows},
                        {"medoid", rows[first]},
                        {"medoid_name", names[first]},
                        {"typical_rows", std::vector(rows.begin() + first, rows.begin() + end)},
                        {"typical_names", std::vector(names.begin() + first, names.begin() + end)}});
    first = end;
  }
  return clusters;
}

}  // namespace

Bundle make_clusters(const Context& context, Input& input, const AtlasNodes& nodes, HeatCoordinates heat,
                     const AtlasSettings& settings, const Step& step) {
  Communicator& comm = context.comm;
  const ClusterChoice choice = choose_clusters(context, *nodes.graph, std::move(heat), settings);
  const size_t width = choice.tried.size();
  std::vector<int32_t> assignments, alternatives(nodes.of_row.size() * width);
  std::vector<int64_t> counts, medoids;
  Json summary{{"count", choice.tried[choice.chosen].count},
               {"chosen", !settings.clusters},
               {"resolution", settings.resolution},
               {"nearly_as_good", choice.close}};
  for (size_t i = 0; i < width; ++i) {
    const Split& split = choice.tried[i];
    std::vector<int32_t> clusters = nodes.to_rows<int32_t>(comm, split.clusters, 1, -1);
    const std::vector<SizedCluster> order = number_by_size(comm, clusters, split.count);
    for (size_t row = 0; row < clusters.size(); ++row) alternatives[row * width + i] = clusters[row];
    counts.push_back(static_cast<int64_t>(split.count));
    summary["tried"].push_back(
        {{"clusters", split.count}, {"score", choice.scores[i]}, {"within", split.within}, {"chance", split.chance}});
    if (i != choice.chosen) continue;
    assignments = std::move(clusters);
    summary["clusters"] = describe_each(comm, input, nodes, choice, order);
  }
  std::vector<std::string> medoid_names;
  for (const Json& cluster : summary["clusters"]) {
    medoids.push_back(cluster["medoid"]);
    medoid_names.push_back(cluster["medoid_name"]);
  }

  BundleWriter writer = step.writer("atlas clusters");
  writer.add_sharded<int32_t>("assignments", assignments);
  writer.add_replicated<int64_t>("medoids", medoids);
  writer.add_replicated_names("medoid_names", medoid_names);
  writer.add_sharded<int32_t>("alternatives", alternatives, width);
  writer.add_replicated<int64_t>("alternative_counts", counts);
  input.describe_rows(writer);
  return step.commit(writer, summary);
}

std::vector<int32_t> read_assignments(const Context& context, Input& input, const Bundle& clusters) {
  std::vector<int32_t> assignments;
  context.comm.agree([&] {
    assignments = clusters.read<int32_t>("assignments", input.corpus().my_rows());
    const auto in_range = [](int32_t cluster) { return cluster >= -1 && cluster < int{max_atlas_clusters}; };
    require_whole(std::ranges::all_of(assignments, in_range), clusters);
  });
  return assignments;
}

Bundle make_markers(const Context& context, Input& input, std::span<const int32_t> assignments, const Step& step) {
  const size_t count = context.comm.max(assignments.empty() ? -1 : std::ranges::max(assignments)) + 1;
  std::vector<Marker> table;
  Json clusters = Json::array();
  for (const std::vector<Marker>& markers : find_markers(context, input.corpus(), assignments, count)) {
    Json& listed = clusters.emplace_back(Json::array());
    for (const Marker& marker : std::span(markers).first(std::min(markers.size(), markers_in_summary))) {
      listed.push_back({{"bin", marker.bin},
                        {"name", input.bin_name(marker.bin)},
                        {"effect", marker.effect},
                        {"rows_inside", marker.rows_inside},
                        {"rows_outside", marker.rows_outside}});
    }
    table.insert(table.end(), markers.begin(), markers.end());
    table.resize(clusters.size() * markers_per_cluster);
  }

  BundleWriter writer = step.writer("atlas markers");
  std::vector<int64_t> bins(table.size());
  std::ranges::transform(table, bins.begin(), &Marker::bin);
  writer.add_replicated<int64_t>("bins", bins, markers_per_cluster);
  std::map<std::string, std::vector<float>> columns;
  for (const auto& [name, field] : {std::pair{"effects", &Marker::effect},
                                    {"rows_inside", &Marker::rows_inside},
                                    {"rows_outside", &Marker::rows_outside},
                                    {"mean_inside", &Marker::mean_inside},
                                    {"mean_outside", &Marker::mean_outside}}) {
    std::ranges::transform(table, std::back_inserter(columns[name]), field);
    writer.add_replicated<float>(name, columns[name], markers_per_cluster);
  }
  input.describe_bins(writer);
  return step.commit(writer, {{"clusters", clusters}});
}

}  // namespace aitch
