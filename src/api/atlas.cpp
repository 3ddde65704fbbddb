#include <nlohmann/json.hpp>

#include "api/atlas_files.hpp"
#include "api/atlas_summary.hpp"
#include "api/jobs.hpp"
#include "api/knn.hpp"
#include "api/result_folder.hpp"
#include "stages/cluster/cluster.hpp"
#include "stages/memory_needs.hpp"

namespace aitch {
namespace {

/// Collective. Refuses what the memory or the rows do not allow, and returns the settings as they fit the rows.
AtlasSettings fit_to_rows(Job& job, Input& input, AtlasSettings settings, size_t components) {
  const RowSource& source = input.corpus().source();
  const size_t k = settings.search.k;
  require_memory(job.context(), likeness_memory(source, k, components), "the atlas's search");
  require_memory(job.context(),
                 heat_memory(source.rows(), graph_neighbors(source.rows(), k),
                             most_clusters_solved_for(settings.clusters.value_or(1))),
                 "the atlas's clustering");
  const int64_t rows = input.corpus().survey().positions.total();
  require_distinct_rows(input, rows);
  if (k == usual_atlas_neighbors && rows <= k) {
    settings.search.k = rows - 1;
    job.say(fmt::format("With {} rows, each has {} neighbours in place of the usual {}", rows, rows - 1, k));
  }
  check_neighbor_count(settings.search.k, rows, true);
  check_cluster_count(settings.clusters.value_or(1), rows);
  return settings;
}

/// Each file is done again only if what decides it has changed.
struct AtlasOutputs {
  Output model, index, graph, map, clusters, markers;

  std::array<std::pair<const char*, Output*>, 6> named() {
    return {{{"model", &model},
             {"index", &index},
             {"graph", &graph},
             {"map", &map},
             {"clusters", &clusters},
             {"markers", &markers}}};
  }
};

/// Collective. Refuses to replace other results.
AtlasOutputs plan_outputs(Job& job, Input& input, ModelStage& stage, const ResultFolder& folder,
                          const AtlasSettings& settings) {
  const Output model = stage.plan(input, folder.path_to("model.h5"));
  Identity of_graph = stage.identity_of_rows(model).set("the command", "atlas");
  identify(of_graph, settings.search);
  Identity of_clusters = of_graph;
  of_clusters.set("--clusters", settings.clusters ? std::to_string(*settings.clusters) : "not given");
  if (!settings.clusters) of_clusters.set("--resolution", settings.resolution);
  AtlasOutputs outputs{model,
                       {folder.path_to("index.h5"), of_graph},
                       {folder.path_to("graph.h5"), of_graph},
                       {folder.path_to("map.h5"), of_graph},
                       {folder.path_to("clusters.h5"), of_clusters},
                       {folder.path_to("markers.h5"), of_clusters}};
  for (const auto& [name, output] : outputs.named()) {
    output->finished = output->finished || job.check_replacement(output->path, output->identity);
  }
  // The index alone holds the labels, to hand them on to queries.
  const std::string labels = input.labels_fingerprint();
  outputs.index.finished =
      outputs.index.finished && (labels.empty() || read_summary(job, outputs.index.path).value("labels", "") == labels);
  return outputs;
}

/// Collective.
void write_map_and_clusters(Job& job, Input& input, const AtlasSettings& settings, const AtlasOutputs& outputs) {
  if (outputs.map.finished && outputs.clusters.finished) return;
  const AtlasNodes nodes(job, input, outputs.graph.path);
  if (!outputs.map.finished) write_atlas_map(job, input, nodes, outputs.map);
  if (outputs.clusters.finished) return;
  write_atlas_clusters(job, input, nodes, read_heat_coordinates(job, input, nodes, outputs.map.path), settings,
                       outputs.clusters);
}

}  // namespace

void perform(Job& job, const AtlasRequest& request) {
  request.atlas.validate();
  if (request.learn.select == "labels") {
    throw InputError(
        "labels never affect an atlas, so it takes no `select` labels; learn such a model first, and give it as "
        "`model`");
  }
  ModelStage model(job, request.metric, request.learn, LearnedFor::atlas);
  if (model.given() != nullptr) model.given()->require_angular("an atlas");
  const ResultFolder folder(job, request.output, "atlas");
  InputSettings reading = request.input;
  reading.dataset.with_columns = true;
  Input input(job, reading, folder.path_to("model.h5"), model.expected_bins());
  input.leave_out_rows(request.min_total);
  prepare_annotations(job, input, reading.dataset, request.show, folder);
  const AtlasSettings settings = fit_to_rows(job, input, request.atlas, model.components());
  AtlasOutputs outputs = plan_outputs(job, input, model, folder, settings);
  const Identity& whole = outputs.clusters.identity;
  folder.keep_checkpoints(whole);
  folder.start();

  const RowSource& source = input.corpus().source();
  job.say(
      fmt::format("Data: {}, {} rows of {} bins, on {}", source.name(), source.rows(), source.bins(), job.workers()));
  for (const auto& [name, output] : outputs.named()) {
    if (output->finished) job.say(fmt::format("Keeping {} from an earlier run", output->path));
  }
  const bool searched = outputs.graph.finished && outputs.index.finished;
  if (!outputs.model.finished || !searched) {
    const Metric metric = model.produce(input, outputs.model);
    if (!searched) write_atlas_graph(job, input, metric, settings, outputs.graph, outputs.index);
  }
  write_map_and_clusters(job, input, settings, outputs);
  const std::vector<int32_t> assignments = read_assignments(job, input, outputs.clusters.path);
  if (!outputs.markers.finished) write_atlas_markers(job, input, assignments, outputs.markers);

  Json parts{{"data", input.summary()}, {"labels", score_against_labels(job, input, outputs.graph.path, assignments)}};
  for (const auto& [name, output] : outputs.named()) {
    parts[name] = read_summary(job, output->path);
    if (!output->finished) parts[name].erase("performance");  // this run's own follows
  }
  if (parts["graph"]["structure"]["clear"] == false) {
    job.monitor().warn(
        "the data has no clear structure: its rows are no more alike than after shuffling each bin, so the clusters "
        "and the map may show only noise and sampling depth");
  }
  annotate_atlas(job, input, assignments, folder, parts);
  const Json summary = folder.finish(whole, parts);
  job.checkpoints().discard();
  say_atlas(job, summary, request.output);
}

}  // namespace aitch
