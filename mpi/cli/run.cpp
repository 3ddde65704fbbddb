#include <filesystem>

#include <nlohmann/json.hpp>

#include "cli/cluster.hpp"
#include "cli/command.hpp"
#include "cli/knn.hpp"
#include "cli/learn.hpp"
#include "cli/metric_choice.hpp"
#include "cli/plot_data.hpp"
#include "cli/result_folder.hpp"
#include "io/metric_file.hpp"
#include "stages/memory_needs.hpp"
#include "stages/paired_accuracy.hpp"

namespace aitch {
namespace {

constexpr int64_t most_clusters_by_default = 30;

/// One of the job's result files.
struct Output {
  std::string path;
  Identity identity;
  bool finished = false;
};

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
    job.say("Against Fisher: no difference, as this metric has Fisher's neighbours");
    return {{"difference", 0}, {"error", 0}};
  }
  const PairedAccuracy paired = paired_accuracy(job.context(), input.corpus(), input.dataset().labels, metric, fisher);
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

class RunCommand : public Command {
  void declare(const OptionSet& options) override {
    input_.declare(options);
    options.add("-o,--output", folder_, "The folder for the results").required().shown_as("DIR");
    metric_.declare(options);
    learn_.declare(options);
    search_.declare(options);
    cluster_.declare(options);
    queries_.declare_queries(options);
  }

  void run(Job& job) override {
    std::optional<MetricChoice> given;
    if (metric_.given() || metric_.pseudocount) given.emplace(job, metric_);
    check_search(search_.settings(), given ? given->distance() : Distance::angle);
    if (!cluster_.clusters.empty()) cluster_.settings();
    const ResultFolder folder(job, folder_, "run");
    Output model{folder.path_to("model.h5")}, neighbors{folder.path_to("neighbors.h5")},
        clusters{folder.path_to("clusters.h5")};
    job.check_output(model.path);

    Input input(job, input_, model.path, given ? given->expected_bins() : nullptr);
    std::optional<Input> queries;
    if (queries_.given()) queries.emplace(job, queries_.sharing(input_), model.path, &input.dataset().bins);
    check_sizes(job, input, queries ? &*queries : nullptr,
                given ? given->components() : metric_.components.value_or(0));

    // Everything that could be refused is refused now, not after hours of work.
    std::optional<Metric> metric;
    model.identity = input.identity();
    if (given) {
      metric = given->resolve(input);
      model.identity.set("the metric", metric_fingerprint(*metric));
    } else {
      learn_.identify(model.identity, input);
    }
    neighbors.identity = model.identity;
    if (metric_.components) neighbors.identity.set("--components", *metric_.components);
    clusters.identity = neighbors.identity;
    search_.identify(neighbors.identity);
    if (queries) neighbors.identity.set("--queries", queries->fingerprint());
    cluster_.identify(clusters.identity);
    std::error_code ignored;
    const std::string labels = input.labels_fingerprint();
    model.finished = job.comm().any(std::filesystem::equivalent(metric_.model, model.path, ignored)) ||
                     is_finished(job, model, labels);
    neighbors.finished = is_finished(job, neighbors, labels);
    clusters.finished = is_finished(job, clusters, labels);
    Identity whole = neighbors.identity;
    cluster_.identify(whole);
    if (model.finished && neighbors.finished && clusters.finished && folder.holds(whole)) {
      if (job.comm().any(!std::filesystem::exists(folder.path_to("report.html"), ignored))) folder.rewrite_report();
      return job.say(fmt::format("{} already holds this run's results", folder_));
    }
    job.checkpoints().attach(
        job.options().checkpoint.empty() ? folder.path_to("checkpoints") : job.options().checkpoint, whole,
        job.options().force);
    folder.start();

    const RowSource& source = input.corpus().source();
    job.say(fmt::format("Data: {}, {} rows of {} bins, on {} rank{}", source.name(), source.rows(), source.bins(),
                        job.comm().size(), job.comm().size() == 1 ? "" : "s"));
    for (const Output* output : {&model, &neighbors, &clusters}) {
      if (output->finished) job.say(fmt::format("Keeping {} from an earlier run", output->path));
    }
    if (!model.finished && metric) write_given_metric(job, input, *metric, model);
    if (!model.finished && !metric) write_model(job, input, learn_, model.identity, model.path);
    if (!metric) metric = MetricChoice(job, {model.path, {}, {}, metric_.components}).resolve(input);
    const Json against_fisher = compare_with_fisher(job, input, *metric);
    if (!neighbors.finished) {
      write_neighbors(job, input, input.corpus().load(*metric), queries ? &*queries : nullptr, *metric, search_,
                      neighbors.identity, neighbors.path);
    }
    const Shard shard = input.corpus().load(*metric);
    if (!clusters.finished) {
      if (!reason_for_clusters_.empty()) job.say(reason_for_clusters_);
      write_clusters(job, input, shard, *metric, cluster_, clusters.identity, clusters.path);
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
                        summary["performance"]["seconds"].get<double>(), folder_));
  }

  /// Collective. Refuses what the memory or the rows do not allow, and settles on a number of clusters.
  void check_sizes(Job& job, Input& input, Input* queries, size_t components) {
    const RowSource& source = input.corpus().source();
    const size_t classes = input.dataset().class_names.size();
    const size_t most_clusters = cluster_.clusters.empty()
                                     ? std::clamp<size_t>(classes, most_clusters_by_default, max_clusters)
                                     : cluster_.settings().most;
    require_memory(
        job.context(),
        knn_memory(source, queries == nullptr ? nullptr : &queries->corpus().source(), search_.k, components), "knn");
    require_memory(job.context(), cluster_memory(source, most_clusters, components), "cluster");

    const int64_t rows = input.corpus().survey().positions.total();
    check_neighbor_count(search_.k, rows, queries == nullptr);
    if (cluster_.clusters.empty() && classes > 1 && classes <= std::min<size_t>(max_clusters, rows)) {
      cluster_.clusters = std::to_string(classes);
      reason_for_clusters_ = fmt::format("With no --clusters, K is the number of classes, {}", classes);
    } else if (cluster_.clusters.empty()) {
      cluster_.clusters = fmt::format("2:{}", std::clamp<int64_t>(rows / 4, 2, most_clusters_by_default));
      reason_for_clusters_ = "With no --clusters and no classes to count, K is chosen by silhouette";
    }
    check_cluster_count(cluster_.settings().fewest, rows);
  }

  static void write_given_metric(Job& job, Input& input, const Metric& metric, const Output& model) {
    ResultWriter writer(job.comm(), model.path, job.provenance("model", model.identity));
    add_metric(writer, metric);
    const ExpectedBins& bins = input.dataset().bins;
    writer.attribute("bins", static_cast<double>(bins.count));
    if (!bins.names.empty()) writer.add_replicated_names("feature_names", bins.names);
    job.commit(writer, {{"method", "given"}, {"metric", metric.name}});
  }

  InputOptions input_, queries_;
  MetricOptions metric_;
  LearnOptions learn_;
  SearchOptions search_;
  ClusterOptions cluster_;
  std::string folder_, reason_for_clusters_;
};

const Registration<RunCommand> run_command(10, "run",
                                           "The main job: learn a metric, then find neighbours and clusters");

}  // namespace
}  // namespace aitch
