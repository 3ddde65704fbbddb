#include <filesystem>

#include <nlohmann/json.hpp>

#include "api/cluster.hpp"
#include "api/jobs.hpp"
#include "api/knn.hpp"
#include "api/model_stage.hpp"
#include "api/plot_data.hpp"
#include "api/result_folder.hpp"
#include "stages/compare/paired_accuracy.hpp"
#include "stages/memory_needs.hpp"

namespace aitch {
namespace {

constexpr int64_t most_clusters_by_default = 30;

/// Collective. Whether the file holds this result, scored against these labels.
bool is_finished(Job& job, const Output& output, const std::string& labels) {
  return job.check_replacement(output.path, output.identity) &&
         read_summary(job, output.path).value("labels", labels) == labels;
}

Json compare_with_fisher(Job& job, Input& input, const Metric& metric) {
  const Metric fisher = fixed_metric("fisher", input.dataset().bins.count);
  const bool is_fisher = metric.alpha == fisher.alpha && !metric.projection &&
                         std::ranges::min(metric.lambda) == std::ranges::max(metric.lambda);
  if (!input.dataset().has_labels()) return nullptr;
  if (is_fisher) {
    job.say("Against Fisher: no difference, as this metric finds the same neighbours as the Fisher metric");
    return {{"difference", 0}, {"error", 0}};
  }
  const PairedAccuracy paired =
      paired_accuracy(job.context(), input.corpus(), input.dataset().labels(), metric, fisher);
  if (paired.difference.count == 0) return nullptr;
  job.say(fmt::format(
      "Against Fisher: {:+.2f} ± {:.2f} points of 7-NN accuracy ({:.1f}% and {:.1f}%, among {} labelled rows)",
      100 * paired.difference.mean, 100 * paired.difference.error, 100 * paired.first.mean, 100 * paired.second.mean,
      paired.difference.count));
  return {{"difference", paired.difference.mean},
          {"error", paired.difference.error},
          {"accuracy", paired.first.mean},
          {"fisher_accuracy", paired.second.mean},
          {"rows", paired.difference.count}};
}

class RunJob {
 public:
  explicit RunJob(RunRequest request) : request_(std::move(request)) {}

  void run(Job& job) {
    ModelStage stage(job, request_.metric, request_.learn);
    check_search(request_.search, stage.given() != nullptr ? stage.given()->distance() : Distance::angle);
    request_.cluster.validate();
    const ResultFolder folder(job, request_.output, "run");
    const std::string model_path = folder.path_to("model.h5");

    Input input(job, request_.input, model_path, stage.expected_bins());
    std::optional<Input> queries;
    if (request_.queries.given())
      queries.emplace(job, request_.queries.sharing(request_.input), model_path, &input.dataset().bins);
    check_sizes(job, input, queries ? &*queries : nullptr, stage.components());

    // Everything that could be refused is refused now, not after hours of work.
    Output model = stage.plan(input, model_path);
    Output neighbors{folder.path_to("neighbors.h5"), stage.identity_of_rows(model)};
    Output clusters{folder.path_to("clusters.h5"), neighbors.identity};
    identify(neighbors.identity, request_.search);
    if (queries) neighbors.identity.set("--queries", queries->fingerprint());
    identify(clusters.identity, request_.cluster);
    std::error_code ignored;
    const std::string labels = input.labels_fingerprint();
    model.finished = model.finished || is_finished(job, model, labels);
    neighbors.finished = is_finished(job, neighbors, labels);
    clusters.finished = is_finished(job, clusters, labels);
    Identity whole = neighbors.identity;
    identify(whole, request_.cluster);
    if (model.finished && neighbors.finished && clusters.finished && folder.holds(whole)) {
      if (job.comm().any(!std::filesystem::exists(folder.path_to("report.html"), ignored))) folder.rewrite_report();
      return job.say(fmt::format("{} already holds this run's results", request_.output));
    }
    folder.keep_checkpoints(whole);
    folder.start();

    const RowSource& source = input.corpus().source();
    job.say(
        fmt::format("Data: {}, {} rows of {} bins, on {}", source.name(), source.rows(), source.bins(), job.workers()));
    for (const Output* output : {&model, &neighbors, &clusters}) {
      if (output->finished) job.say(fmt::format("Keeping {} from an earlier run", output->path));
    }
    const Metric metric = stage.produce(input, model);
    const Json against_fisher = compare_with_fisher(job, input, metric);
    Shard shard = input.corpus().load(metric);
    if (!neighbors.finished) {
      write_neighbors(job, input, shard, true, queries ? &*queries : nullptr, metric, request_.search,
                      neighbors.identity, neighbors.path);
    }
    if (!clusters.finished) {
      if (!reason_for_clusters_.empty()) job.say(reason_for_clusters_);
      write_clusters(job, input, shard, metric, request_.cluster, clusters.identity, clusters.path);
    }

    Json parts{{"data", input.summary()}, {"against_fisher", against_fisher}};
    for (const auto& [name, output] :
         {std::pair{"model", &model}, {"neighbors", &neighbors}, {"clusters", &clusters}}) {
      parts[name] = read_summary(job, output->path);
      if (!output->finished) parts[name].erase("performance");  // this run's own follows
    }
    parts["plots"] = model_plots(job, model.path);
    parts["plots"]["map"] = cluster_map(job, input, shard, clusters.path);
    const Json summary = folder.finish(whole, parts);
    job.checkpoints().discard();
    job.say(fmt::format("Done in {:.1f} s; the results are in {}: open report.html",
                        summary["performance"]["seconds"].get<double>(), request_.output));
  }

 private:
  /// Collective. Refuses what the memory or the rows do not allow, and settles on a number of clusters.
  void check_sizes(Job& job, Input& input, Input* queries, size_t components) {
    const RowSource& source = input.corpus().source();
    const size_t classes = input.dataset().class_names().size();
    const size_t most_clusters = !request_.clusters_given
                                     ? std::clamp<size_t>(classes, most_clusters_by_default, max_clusters)
                                     : request_.cluster.most_clusters.value_or(request_.cluster.clusters);
    require_memory(
        job.context(),
        knn_memory(source, queries == nullptr ? nullptr : &queries->corpus().source(), request_.search.k, components),
        "knn");
    require_memory(job.context(), cluster_memory(source, most_clusters, components), "cluster");

    const int64_t rows = input.corpus().survey().positions.total();
    check_neighbor_count(request_.search.k, rows, queries == nullptr);
    if (!request_.clusters_given && classes > 1 && classes <= std::min<size_t>(max_clusters, rows)) {
      request_.cluster.clusters = classes;
      reason_for_clusters_ = fmt::format("With no `clusters`, K is the number of classes, {}", classes);
    } else if (!request_.clusters_given) {
      request_.cluster.clusters = 2;
      request_.cluster.most_clusters = std::clamp<int64_t>(rows / 4, 2, most_clusters_by_default);
      reason_for_clusters_ = "With no `clusters` and no classes to count, K is chosen by silhouette";
    }
    check_cluster_count(request_.cluster.clusters, rows);
  }

  std::string reason_for_clusters_;
  RunRequest request_;
};

}  // namespace

void perform(Job& job, const RunRequest& request) { RunJob(request).run(job); }

}  // namespace aitch
