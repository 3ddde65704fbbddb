#include <nlohmann/json.hpp>

#include "atlas/annotations_step.hpp"
#include "atlas/steps.hpp"
#include "atlas/study.hpp"
#include "index/cluster_names.hpp"
#include "medoids/cluster.hpp"
#include "neighbors/neighbors_step.hpp"
#include "similarity/short_vectors.hpp"
#include "table/formats/text.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

/// Collective. Refuses what the memory or the rows do not allow, and returns the settings as they fit the rows.
AtlasSettings fit_to_rows(const Context& context, Input& input, AtlasSettings settings, size_t components) {
  const RowSource& source = input.corpus().source();
  const size_t k = settings.search.k;
  if (settings.vectors == "short" && components > 0)
    throw InputError("`components` already shortens the rows, so it does not go with `vectors` short");
  MemoryNeed searching = atlas_search_memory(input.corpus(), k, components, context.comm.size(), settings.vectors);
  if (!settings.batch_key.empty()) {  // the anchors' counts and factors, which a correction holds meanwhile
    constexpr double most_anchor_values = 3e6, bytes_each = 32;
    searching.fixed_bytes += bytes_each * std::min(most_anchor_values, 3000 * static_cast<double>(source.entries()) /
                                                                           static_cast<double>(source.rows()));
  }
  require_memory(context, searching, "the atlas's search");
  require_memory(context, heat_memory(source.rows(), graph_neighbors(source.rows(), k), most_heat_clusters),
                 "the atlas's clustering");
  const int64_t rows = input.corpus().survey().positions.total();
  require_distinct_rows(input, rows, {});
  if (k == usual_atlas_neighbors && rows <= k) {
    settings.search.k = rows - 1;
    context.monitor.say(
        fmt::format("With {} rows, each has {} neighbours in place of the usual {}", rows, rows - 1, k));
  }
  check_neighbor_count(settings.search.k, rows, true);
  check_cluster_count(settings.clusters.value_or(1), rows);
  return settings;
}

/// Collective. Those that are to be corrected. The report may show their columns.
std::optional<Batches> batches_of(const Context& context, Input& input, const std::string& key) {
  if (key.empty()) return {};
  std::vector<RowColumn>& columns = input.dataset().columns;
  Batches batches = find_batches(context.comm, columns, key, input.kept_rows());
  for (const RowColumn* column : columns_named(columns, key, "")) columns[column - columns.data()].shown = true;
  if (batches.count() > 1) return batches;
  context.monitor.warn(
      fmt::format("all rows have the same {}, so `batch_key` has nothing to correct", shown(batches.key)));
  return {};
}

/// Each step is done again only if what decides it has changed.
struct AtlasPlan {
  Step model, index, graph, map, clusters, markers;
};

/// Collective. Refuses to replace other results.
AtlasPlan plan_atlas(Store& store, Input& input, ModelStage& stage, const AtlasSettings& settings,
                     const Batches* batches) {
  const Step model = stage.plan(store, input);
  Identity of_graph = stage.identity_of_rows(model).set("the command", "atlas");
  identify(of_graph, settings.search);
  if (settings.vectors != "auto") of_graph.set("--vectors", settings.vectors);
  if (batches != nullptr) {
    of_graph.set("--batch-key", batches->key)
        .set("the rows' batches", checksum_of(store.context().comm, *batches, input.corpus().my_rows().first));
  }
  Identity of_clusters = of_graph;
  of_clusters.set("--clusters", settings.clusters ? std::to_string(*settings.clusters) : "not given");
  if (!settings.clusters) of_clusters.set("--resolution", settings.resolution);

  // The index alone holds the labels, to hand them on to queries.
  const std::string labels = input.labels_fingerprint();
  const auto has_labels = [&](const Bundle& found) {
    return labels.empty() || found.summary().value("labels", "") == labels;
  };
  Step index = store.plan_part("index", of_graph, {.version = 2, .builds_on = &model, .serves = has_labels});
  index.shares_checkpoints = true;
  const Step graph = store.plan_part("graph", of_graph, {.version = 2, .builds_on = &model});
  const Step map = store.plan_part("map", of_graph, {.builds_on = &graph});
  const Step clusters = store.plan_part("clusters", of_clusters, {.builds_on = &map});
  return {model, index, graph, map, clusters, store.plan_part("markers", of_clusters, {.builds_on = &clusters})};
}

/// Collective. Adds the parts up to the clusters, and returns the metric.
Metric take_steps(const Context& context, Input& input, const ModelStage& stage, const AtlasSettings& settings,
                  const Batches* batches, const AtlasPlan& plan, Collection& atlas) {
  const Bundle model = stage.make(input, plan.model);
  Metric metric = stage.metric(input, model);
  const auto [index, graph] = plan.index.kept && plan.graph.kept
                                  ? Searched{*plan.index.kept, *plan.graph.kept}
                                  : search_atlas(context, input, metric, settings, batches, plan.index, plan.graph);
  atlas.parts = {{"model", model}, {"index", index}, {"graph", graph}};
  if (plan.map.kept && plan.clusters.kept) {
    atlas.parts.insert({{"map", *plan.map.kept}, {"clusters", *plan.clusters.kept}});
    return metric;
  }

  AtlasGround ground(context, input, metric, batches, graph, plan.map.kept);
  require_distinct_rows(input, ground.nodes.graph->total(), settings);
  atlas.parts.emplace("map", plan.map.kept ? *plan.map.kept : make_map(context, input, ground, plan.map));
  atlas.parts.emplace("clusters", plan.clusters.kept ? *plan.clusters.kept
                                                     : make_clusters(context, input, ground, settings, plan.clusters));
  return metric;
}

}  // namespace

Collection make_atlas(Store& store, const Histograms& rows, AtlasSettings settings) {
  const Context& context = store.context();
  settings.validate();
  if (settings.learn.select == "labels") {
    throw InputError(
        "labels never affect an atlas, so it takes no `select` labels; learn such a model first, and give it as "
        "`model`");
  }
  ModelStage stage(context, settings.metric, settings.learn, LearnedFor::atlas);
  if (stage.given() != nullptr) stage.given()->require_angular("an atlas");
  store.claim_folder("atlas");
  Input input(store, rows, {.bins = stage.expected_bins(), .with_columns = true, .joins_by_name = true});
  // The algorithm of release 0.2 left out no rows, and its results are kept as they are.
  const std::optional<Bundle> earlier = store.earlier_part(settings.metric.model ? "graph" : "model");
  const bool keeps_all = earlier && earlier->text_attribute("algorithm").empty() && !store.output().force;
  input.leave_out_rows(keeps_all ? settings.min_total.value_or(0) : settings.min_total);
  const Step annotations = plan_annotations(store, input, !rows.reading.metadata.empty(), settings.show);
  const ReportWishes wishes = wishes_of(input, settings);
  settings = fit_to_rows(context, input, settings, stage.components());
  const std::optional<Batches> found = batches_of(context, input, settings.batch_key);
  const Batches* batches = found ? &*found : nullptr;
  const AtlasPlan plan = plan_atlas(store, input, stage, settings, batches);
  input.introduce();
  store.start(plan.clusters.identity,
              {&plan.model, &plan.index, &plan.graph, &plan.map, &plan.clusters, &plan.markers});

  Collection atlas{.folder = store.output().path};
  const Metric metric = take_steps(context, input, stage, settings, batches, plan, atlas);
  std::optional<RowTree> tree;
  context.comm.agree([&] { tree.emplace(atlas.part("clusters"), input.corpus().my_rows()); });
  atlas.parts.emplace(
      "markers", plan.markers.kept ? *plan.markers.kept : make_markers(context, input, *tree, batches, plan.markers));

  Json findings{{"data", input.summary()},
                {"labels", score_against_labels(context, input, atlas.part("graph"), tree->assignments())}};
  for (const auto& [name, step] : {std::pair{"model", &plan.model},
                                   {"index", &plan.index},
                                   {"graph", &plan.graph},
                                   {"map", &plan.map},
                                   {"clusters", &plan.clusters},
                                   {"markers", &plan.markers}}) {
    findings[name] = atlas.part(name).summary();
    if (!step->kept) findings[name].erase("performance");  // this run's own follows
  }
  // The test of a random sample can miss a small group, where that of the clusters does not.
  Json& clear = findings["graph"]["structure"]["clear"];
  if (clear == false && findings["clusters"].value("natural_count", 1) > 1) clear = true;
  if (clear == false) {
    context.monitor.warn(
        "the data has no clear structure: its rows are no more alike than after shuffling each bin, so the clusters "
        "and the map may show only noise and sampling depth");
  }
  annotate_atlas(context, input, *tree, metric, wishes, annotations, atlas, findings);
  describe_study(context, input, atlas.part("graph"), tree->assignments(), batches, findings);
  context.comm.agree([&] {
    if (const Json note = note_on_names(atlas.folder, atlas.part("clusters")); !note.is_null())
      findings["names"] = note;
  });
  if (findings.contains("names") && findings["names"]["used"] == false)
    context.monitor.warn("names.csv names the clusters of an earlier run, and is not used until you change it");
  store.summarize(atlas, plan.clusters.identity, findings);
  return atlas;
}

}  // namespace aitch
