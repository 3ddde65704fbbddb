#include "medoids/cluster_step.hpp"

#include <nlohmann/json.hpp>

#include <fmt/format.h>
#include "core/hash.hpp"
#include "medoids/cluster_result.hpp"
#include "metric/metric_choice.hpp"
#include "scores/scoring.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

std::string range_text(const ClusterSettings& settings) {
  return settings.most_clusters ? fmt::format("{}:{}", settings.clusters, *settings.most_clusters)
                                : fmt::to_string(settings.clusters);
}

Json describe_restarts(const Context& context, Input& input, const Shard& shard, const Clustering& clustering) {
  const std::vector<double>& losses = clustering.restart_losses;
  const bool scored = losses.size() > 1 && input.dataset().has_labels();
  const std::vector<int32_t> labels = scored ? input.filled_labels() : std::vector<int32_t>();
  Json restarts = Json::array();
  for (size_t restart = 0; restart < losses.size(); ++restart) {
    restarts.push_back({{"loss", losses[restart]}});
    if (!scored) continue;
    const std::vector<int64_t>& medoids = clustering.restart_medoids[restart];
    const Assignment assignment =
        assign_to_medoids(context.comm, shard, replicate_rows(context.comm, shard, medoids), medoids);
    const ClusterScores scores = score_clusters(context.comm, labels, assignment.clusters);
    restarts.back().update({{"ari", scores.ari}, {"nmi", scores.nmi}, {"f_beta", scores.f_beta}});
  }
  if (losses.size() > 1) {
    std::vector<double> sorted = losses;
    std::ranges::sort(sorted);
    context.monitor.say(fmt::format("  over {} restarts the loss ran from {:.5g} to {:.5g}, with median {:.5g}",
                                    sorted.size(), sorted.front(), sorted.back(),
                                    (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2));
  }
  return restarts;
}

}  // namespace

void identify(Identity& identity, const ClusterSettings& settings) {
  identity.set("--clusters", range_text(settings))
      .set("--algorithm", settings.algorithm)
      .set("--restarts", settings.restarts);
}

Bundle make_medoids(const Context& context, Input& input, const Shard& shard, const Metric& metric,
                    const ClusterSettings& settings, const Step& step) {
  const Clustering clustering = find_clusters(context, shard, settings);
  MedoidRows medoids{to_row_numbers(context.comm, shard, clustering.medoids),
                     {},
                     replicate_rows(context.comm, shard, clustering.medoids)};
  medoids.names = input.row_names(medoids.rows);

  Json curve = Json::array();
  for (const ClusterTrial& trial : clustering.curve) {
    curve.push_back({{"clusters", trial.clusters}, {"loss", trial.loss}, {"silhouette", trial.silhouette}});
  }
  context.monitor.say(
      fmt::format("Clusters: {}, by {}{}", medoids.rows.size(),
                  settings.algorithm == "swap" ? "swap search" : "the alternating method",
                  curve.empty() ? "" : fmt::format(", chosen from {} by medoid silhouette", range_text(settings))));
  return record_assignment(context, input, shard, metric, medoids, clustering.assignment,
                           {{"algorithm", settings.algorithm},
                            {"curve", curve},
                            {"restarts", describe_restarts(context, input, shard, clustering)}},
                           step);
}

Bundle make_medoids(Store& store, const Histograms& rows, const MetricSettings& metric,
                    const ClusterSettings& settings) {
  const Context& context = store.context();
  store.claim();
  settings.validate();
  const MetricChoice choice(context, metric);
  Input input(store, rows, {choice.expected_bins()});
  const size_t most = settings.most_clusters.value_or(settings.clusters);
  require_memory(context, cluster_memory(input.corpus().source(), most, choice.components()), "cluster");
  const Metric resolved = choice.resolve(input);
  const Shard shard = input.corpus().load(resolved);
  Identity identity = choice.identity(input, resolved);
  identify(identity, settings);
  return make_medoids(context, input, shard, resolved, settings, store.plan(identity));
}

Bundle assign_rows(Store& store, const Bundle& earlier, const Histograms& rows, const MetricSettings& metric) {
  const Context& context = store.context();
  store.claim();
  const MetricChoice choice(context, earlier);
  const std::string difference = metric.given() ? MetricChoice(context, metric).difference_from(*choice.stored()) : "";
  if (!difference.empty()) {
    throw InputError(fmt::format("{} was made with {}; give the same metric, or none", earlier.name(), difference));
  }
  Input input(store, rows, {.bins = choice.expected_bins(), .may_all_be_empty = rows.table != nullptr});
  const Metric resolved = choice.resolve(input);
  MedoidRows medoids;
  context.comm.agree([&] {
    medoids =
        read_medoids(earlier, resolved.projection ? resolved.projection->components() : input.dataset().bins.count);
  });
  require_memory(context, cluster_memory(input.corpus().source(), medoids.rows.size(), choice.components()), "cluster");
  const Shard shard = input.corpus().load(resolved);
  const uint64_t fingerprint = digest_bytes(std::as_bytes(std::span(medoids.points.values))).low;
  const Step step = store.plan(choice.identity(input, resolved).set("--medoids", fingerprint));

  medoids.points = medoids.points.with_layout(shard.points.sparse);
  context.monitor.say(
      fmt::format("Clusters: rows assigned to the {} medoids of {}", medoids.rows.size(), earlier.name()));
  return record_assignment(context, input, shard, resolved, medoids,
                           assign_to_medoids(context.comm, shard, medoids.points), {{"medoids_from", earlier.name()}},
                           step);
}

}  // namespace aitch
