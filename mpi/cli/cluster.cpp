#include "cli/cluster.hpp"

#include <sstream>

#include <nlohmann/json.hpp>

#include "cli/cluster_result.hpp"
#include "cli/command.hpp"
#include "cli/metric_choice.hpp"
#include "core/hash.hpp"
#include "io/metric_file.hpp"
#include "stages/memory_needs.hpp"
#include "stages/scoring.hpp"

namespace aitch {
namespace {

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

class ClusterCommand : public Command {
  void declare(const OptionSet& options) override {
    input_.declare(options);
    options.add("-o,--output", output_, "Where to write the clusters").required().shown_as("FILE");
    metric_.declare(options);
    cluster_.declare(options);
    options.section("Clusters")
        .add("--medoids", earlier_, "Assign the rows to the medoids of this earlier result")
        .shown_as("FILE");
  }

  void run(Job& job) override {
    if (cluster_.clusters.empty() == earlier_.empty()) throw InputError("give exactly one of --clusters and --medoids");
    job.check_output(output_);
    if (!earlier_.empty()) return assign_to_earlier(job);
    const ClusterSettings settings = cluster_.settings();
    const MetricChoice choice(job, metric_);
    Input input(job, input_, output_, choice.expected_bins());
    require_memory(job.context(), cluster_memory(input.corpus().source(), settings.most, choice.components()),
                   "cluster");
    const Metric metric = choice.resolve(input);
    const Shard shard = input.corpus().load(metric);
    Identity identity = input.identity().set("the metric", metric_fingerprint(metric));
    cluster_.identify(identity);
    job.claim_output(output_, identity);
    write_clusters(job, input, shard, metric, cluster_, identity, output_);
  }

  /// New rows are mapped just as the earlier ones were, with that corpus's idf and projection.
  void assign_to_earlier(Job& job) {
    const MetricChoice choice(job, {earlier_});
    if (metric_.given()) {
      const std::string difference = MetricChoice(job, metric_).difference_from(*choice.stored());
      if (!difference.empty()) {
        throw InputError(fmt::format("{} was made with {}; give the same metric, or none", earlier_, difference));
      }
    }
    Input input(job, input_, output_, choice.expected_bins());
    const Metric metric = choice.resolve(input);
    Medoids medoids;
    job.comm().agree([&] {
      medoids =
          read_medoids(earlier_, metric.projection ? metric.projection->components() : input.dataset().bins.count);
    });
    require_memory(job.context(), cluster_memory(input.corpus().source(), medoids.rows.size(), choice.components()),
                   "cluster");
    const Shard shard = input.corpus().load(metric);
    const uint64_t fingerprint = digest_bytes(std::as_bytes(std::span(medoids.points.values))).low;
    const Identity identity =
        input.identity().set("the metric", metric_fingerprint(metric)).set("--medoids", fingerprint);
    job.claim_output(output_, identity);

    medoids.points = medoids.points.with_layout(shard.points.sparse);
    job.say(fmt::format("Clusters: rows assigned to the {} medoids of {}", medoids.rows.size(), earlier_));
    write_assignment(job, input, shard, metric, medoids, assign_to_medoids(job.comm(), shard, medoids.points),
                     {{"medoids_from", earlier_}}, identity, output_);
  }

  InputOptions input_;
  MetricOptions metric_;
  ClusterOptions cluster_;
  std::string earlier_, output_;
};

const Registration<ClusterCommand> cluster_command(40, "cluster",
                                                   "Find K-medoids clusters, or assign rows to earlier medoids");

}  // namespace

void ClusterOptions::declare(const OptionSet& options) {
  const OptionSet section = options.section("Clusters");
  section.add("--clusters", clusters, "How many, or a range to choose from by silhouette").shown_as("K|A:B");
  section.add("--algorithm", algorithm, "Swap search, or the paper's alternating method").one_of({"swap", "alternate"});
  section.add("--restarts", restarts, "Keep the best of this many searches").between(1, 1000);
}

void ClusterOptions::identify(Identity& identity) const {
  identity.set("--clusters", clusters).set("--algorithm", algorithm).set("--restarts", restarts);
}

ClusterSettings ClusterOptions::settings() const {
  std::istringstream text(clusters);
  int64_t fewest = 0;
  text >> fewest;
  int64_t most = fewest;
  char colon = ':';
  if (!text.eof()) text >> colon >> most;
  if (text.fail() || !text.eof() || colon != ':' || fewest < 1 || most < fewest || most > max_clusters) {
    throw InputError(fmt::format("--clusters takes a number from 1 to {}, or a rising range such as 5:50, not '{}'",
                                 max_clusters, clusters));
  }
  return {static_cast<size_t>(fewest), static_cast<size_t>(most), algorithm, static_cast<size_t>(restarts)};
}

void write_clusters(Job& job, Input& input, const Shard& shard, const Metric& metric, const ClusterOptions& options,
                    const Identity& identity, const std::string& path) {
  const Clustering clustering = find_clusters(job.context(), shard, options.settings());
  Medoids medoids{
      to_row_numbers(job.comm(), shard, clustering.medoids), {}, replicate_rows(job.comm(), shard, clustering.medoids)};
  medoids.names = input.row_names(medoids.rows);

  Json curve = Json::array();
  for (const ClusterTrial& trial : clustering.curve) {
    curve.push_back({{"clusters", trial.clusters}, {"loss", trial.loss}, {"silhouette", trial.silhouette}});
  }
  job.say(fmt::format("Clusters: {}, by {}{}", medoids.rows.size(),
                      options.algorithm == "swap" ? "swap search" : "the alternating method",
                      curve.empty() ? "" : fmt::format(", chosen from {} by medoid silhouette", options.clusters)));
  write_assignment(job, input, shard, metric, medoids, clustering.assignment,
                   {{"algorithm", options.algorithm},
                    {"curve", curve},
                    {"restarts", describe_restarts(job, input, shard, clustering)}},
                   identity, path);
}

}  // namespace aitch
