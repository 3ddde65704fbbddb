
#include <nlohmann/json.hpp>

#include "compare/paired_accuracy.hpp"
#include "compare/plot_data.hpp"
#include "compare/steps.hpp"
#include "medoids/cluster_step.hpp"
#include "metric/learn/model_stage.hpp"
#include "neighbors/neighbors_step.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

constexpr int64_t most_clusters_by_default = 30;

Json compare_with_fisher(const Context& context, Input& input, const Metric& metric) {
  const Metric fisher = fixed_metric("fisher", input.dataset().bins.count);
  const bool is_fisher = metric.alpha == fisher.alpha && !metric.projection &&
                         std::ranges::min(metric.lambda) == std::ranges::max(metric.lambda);
  if (!input.dataset().has_labels()) return nullptr;
  if (is_fisher) {
    context.monitor.say("Against Fisher: no difference, as this metric finds the same neighbours as the Fisher metric");
    return {{"difference", 0}, {"error", 0}};
  }
  const PairedAccuracy paired = paired_accuracy(context, input.corpus(), input.dataset().labels(), metric, fisher);
  if (paired.difference.count == 0) return nullptr;
  context.monitor.say(fmt::format(
      "Against Fisher: {:+.2f} ± {:.2f} points of 7-NN accuracy ({:.1f}% and {:.1f}%, among {} labelled rows)",
      100 * paired.difference.mean, 100 * paired.difference.error, 100 * paired.first.mean, 100 * paired.second.mean,
      paired.difference.count));
  return {{"difference", paired.difference.mean},
          {"error", paired.difference.error},
          {"accuracy", paired.first.mean},
          {"fisher_accuracy", paired.second.mean},
          {"rows", paired.difference.count}};
}

/// Collective. Refuses what the memory or the rows do not allow, and settles on a number of clusters. Returns why, if
/// none was given.
std::string settle_sizes(const Context& context, Input& input, Input* queries, size_t components,
                         RunSettings& settings) {
  std::string reason;
  const RowSource& source = input.corpus().source();
  const size_t classes = input.dataset().class_names().size();
  const size_t most_clusters = !settings.clusters_given
                                   ? std::clamp<size_t>(classes, most_clusters_by_default, max_clusters)
                                   : settings.cluster.most_clusters.value_or(settings.cluster.clusters);
  require_memory(
      context,
      knn_memory(source, queries == nullptr ? nullptr : &queries->corpus().source(), settings.search.k, components),
      "knn");
  require_memory(context, cluster_memory(source, most_clusters, components), "cluster");

  const int64_t rows = input.corpus().survey().positions.total();
  check_neighbor_count(settings.search.k, rows, queries == nullptr);
  if (!settings.clusters_given && classes > 1 && classes <= std::min<size_t>(max_clusters, rows)) {
    settings.cluster.clusters = classes;
    reason = fmt::format("With no `clusters`, K is the number of classes, {}", classes);
  } else if (!settings.clusters_given) {
    settings.cluster.clusters = 2;
    settings.cluster.most_clusters = std::clamp<int64_t>(rows / 4, 2, most_clusters_by_default);
    reason = "With no `clusters` and no classes to count, K is chosen by silhouette";
  }
  check_cluster_count(settings.cluster.clusters, rows);
  return reason;
}

}  // namespace

std::optional<Collection> run_pipeline(Store& store, const Histograms& rows, RunSettings settings) {
  const Context& context = store.context();
  ModelStage stage(context, settings.metric, settings.learn);
  check_search(settings.search, stage.given() != nullptr ? stage.given()->distance() : Distance::angle);
  settings.cluster.validate();
  store.claim_folder("run");
  Input input(store, rows, {stage.expected_bins()});
  const std::unique_ptr<Input> queries = input.open_queries(store, settings.queries);
  const std::string reason_for_clusters = settle_sizes(context, input, queries.get(), stage.components(), settings);

  // Everything that could be refused is refused now, not after hours of work.
  const Step model = stage.plan(store, input);
  Identity of_neighbors = stage.identity_of_rows(model), of_clusters = of_neighbors;
  identify(of_neighbors, settings.search);
  if (queries) of_neighbors.set("--queries", queries->fingerprint());
  Identity whole = of_neighbors;
  for (Identity* identity : {&of_clusters, &whole}) identify(*identity, settings.cluster);
  const std::string labels = input.labels_fingerprint();
  const auto is_scored = [&](const Bundle& found) { return found.summary().value("labels", labels) == labels; };
  const Step neighbors = store.plan_part("neighbors", of_neighbors, {.builds_on = &model, .serves = is_scored});
  const Step clusters = store.plan_part("clusters", of_clusters, {.builds_on = &model, .serves = is_scored});
  if (model.kept && neighbors.kept && clusters.kept && store.holds(whole)) {
    store.warn_if_outdated({&model, &neighbors, &clusters});
    return {};
  }
  input.introduce();
  store.start(whole, {&model, &neighbors, &clusters});

  Collection run;
  const auto add = [&](const char* name, const Bundle& part) { return run.parts.emplace(name, part).first->second; };
  const Metric metric = stage.metric(input, add("model", stage.make(input, model)));
  Json findings{{"data", input.summary()}, {"against_fisher", compare_with_fisher(context, input, metric)}};
  Shard shard = input.corpus().load(metric);
  add("neighbors",
      neighbors.kept ? *neighbors.kept
                     : list_neighbors(context, input, shard, true, queries.get(), metric, settings.search, neighbors));
  if (!clusters.kept && !reason_for_clusters.empty()) context.monitor.say(reason_for_clusters);
  add("clusters",
      clusters.kept ? *clusters.kept : make_medoids(context, input, shard, metric, settings.cluster, clusters));

  for (const auto& [name, step] : {std::pair{"model", &model}, {"neighbors", &neighbors}, {"clusters", &clusters}}) {
    findings[name] = run.part(name).summary();
    if (!step->kept) findings[name].erase("performance");  // this run's own follows
  }
  findings["plots"] = model_plots(context, run.part("model"));
  findings["plots"]["map"] = cluster_map(context, input, shard, run.part("clusters"));
  store.summarize(run, whole, findings);
  return run;
}

}  // namespace aitch
