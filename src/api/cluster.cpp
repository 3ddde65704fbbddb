#include "api/cluster.hpp"

#include <nlohmann/json.hpp>

#include "api/cluster_result.hpp"
#include "api/jobs.hpp"
#include "api/metric_choice.hpp"
#include "core/hash.hpp"
#include "stages/memory_needs.hpp"
#include "stages/scoring.hpp"

namespace aitch {
namespace {

std::string range_text(const ClusterSettings& settings) {
  return settings.most_clusters ? fmt::format("{}:{}", settings.clusters, *settings.most_clusters)
                                : fmt::to_string(settings.clusters);
}

Json describe_restarts(Job& job, Input& input, const Shard& shard, const Clustering& clustering) {
  const std::vector<double>& losses = clustering.restart_losses;
  const bool scored = losses.size() > 1 && input.dataset().has_labels();
  const std::vector<int32_t> labels = scored ? input.filled_labels() : std::vector<int32_t>();
  Json restarts = Json::array();
  for (size_t restart = 0; restart < losses.size(); ++restart) {
    restarts.push_back({{"loss", losses[restart]}});
    if (!scored) continue;
    const std::vector<int64_t>& medoids = clustering.restart_medoids[restart];
    const Assignment assignment =
        assign_to_medoids(job.comm(), shard, replicate_rows(job.comm(), shard, medoids), medoids);
    const ClusterScores scores = score_clusters(job.comm(), labels, assignment.clusters);
    restarts.back().update({{"ari", scores.ari}, {"nmi", scores.nmi}, {"f_beta", scores.f_beta}});
  }
  if (losses.size() > 1) {
    std::vector<double> sorted = losses;
    std::ranges::sort(sorted);
    job.say(fmt::format("  over {} restarts the loss ran from {:.5g} to {:.5g}, with median {:.5g}", sorted.size(),
                        sorted.front(), sorted.back(),
                        (sorted[sorted.size() / 2] + sorted[(sorted.size() - 1) / 2]) / 2));
  }
  return restarts;
}

class ClusterJob {
 public:
  explicit ClusterJob(ClusterRequest request) : request_(std::move(request)) {}

  void run(Job& job) {
    if (!request_.clusters_given == request_.medoids.empty())
      throw InputError("give exactly one of `clusters` and `medoids`");
    job.check_output(request_.output);
    if (!request_.medoids.empty()) return assign_to_earlier(job);
    const ClusterSettings& settings = request_.cluster;
    settings.validate();
    const MetricChoice choice(job, request_.metric);
    Input input(job, request_.input, request_.output, choice.expected_bins());
    require_memory(job.context(),
                   cluster_memory(input.corpus().source(), settings.most_clusters.value_or(settings.clusters),
                                  choice.components()),
                   "cluster");
    const Metric metric = choice.resolve(input);
    const Shard shard = input.corpus().load(metric);
    Identity identity = choice.identity(input, metric);
    identify(identity, settings);
    job.claim_output(request_.output, identity);
    write_clusters(job, input, shard, metric, request_.cluster, identity, request_.output);
  }

 private:
  /// New rows are mapped just as the earlier ones were, with that corpus's idf and projection.
  void assign_to_earlier(Job& job) {
    const MetricChoice choice(job, {request_.medoids});
    if (request_.metric.given()) {
      const std::string difference = MetricChoice(job, request_.metric).difference_from(*choice.stored());
      if (!difference.empty()) {
        throw InputError(
            fmt::format("{} was made with {}; give the same metric, or none", request_.medoids, difference));
      }
    }
    Input input(job, request_.input, request_.output, choice.expected_bins());
    const Metric metric = choice.resolve(input);
    Medoids medoids;
    job.comm().agree([&] {
      medoids = read_medoids(request_.medoids,
                             metric.projection ? metric.projection->components() : input.dataset().bins.count);
    });
    require_memory(job.context(), cluster_memory(input.corpus().source(), medoids.rows.size(), choice.components()),
                   "cluster");
    const Shard shard = input.corpus().load(metric);
    const uint64_t fingerprint = digest_bytes(std::as_bytes(std::span(medoids.points.values))).low;
    const Identity identity = choice.identity(input, metric).set("--medoids", fingerprint);
    job.claim_output(request_.output, identity);

    medoids.points = medoids.points.with_layout(shard.points.sparse);
    job.say(fmt::format("Clusters: rows assigned to the {} medoids of {}", medoids.rows.size(), request_.medoids));
    write_assignment(job, input, shard, metric, medoids, assign_to_medoids(job.comm(), shard, medoids.points),
                     {{"medoids_from", request_.medoids}}, identity, request_.output);
  }

  ClusterRequest request_;
};

}  // namespace

void identify(Identity& identity, const ClusterSettings& settings) {
  identity.set("--clusters", range_text(settings))
      .set("--algorithm", settings.algorithm)
      .set("--restarts", settings.restarts);
}

void write_clusters(Job& job, Input& input, const Shard& shard, const Metric& metric, const ClusterSettings& settings,
                    const Identity& identity, const std::string& path) {
  const Clustering clustering = find_clusters(job.context(), shard, settings);
  Medoids medoids{
      to_row_numbers(job.comm(), shard, clustering.medoids), {}, replicate_rows(job.comm(), shard, clustering.medoids)};
  medoids.names = input.row_names(medoids.rows);

  Json curve = Json::array();
  for (const ClusterTrial& trial : clustering.curve) {
    curve.push_back({{"clusters", trial.clusters}, {"loss", trial.loss}, {"silhouette", trial.silhouette}});
  }
  job.say(fmt::format("Clusters: {}, by {}{}", medoids.rows.size(),
                      settings.algorithm == "swap" ? "swap search" : "the alternating method",
                      curve.empty() ? "" : fmt::format(", chosen from {} by medoid silhouette", range_text(settings))));
  write_assignment(job, input, shard, metric, medoids, clustering.assignment,
                   {{"algorithm", settings.algorithm},
                    {"curve", curve},
                    {"restarts", describe_restarts(job, input, shard, clustering)}},
                   identity, path);
}

void perform(Job& job, const ClusterRequest& request) { ClusterJob(request).run(job); }

}  // namespace aitch
