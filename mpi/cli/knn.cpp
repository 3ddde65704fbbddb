#include "cli/knn.hpp"

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/metric_choice.hpp"
#include "io/metric_file.hpp"
#include "scores/vote.hpp"
#include "stages/knn/cell_training.hpp"
#include "stages/knn/diagnosis.hpp"
#include "stages/knn/sketching.hpp"
#include "stages/memory_needs.hpp"
#include "stages/scoring.hpp"

namespace aitch {
namespace {

Json report_search(Job& job, const SearchReport& report, const SearchSettings& settings) {
  Json summary{{"k", settings.k}, {"search", report.method}, {"reason", report.reason}, {"parameters", Json::object()}};
  std::string how = report.reason;
  for (const auto& [name, value] : report.parameters) {
    summary["parameters"][name] = value;
    how += fmt::format("{}{} {}", how.empty() ? "" : ", ", name, value);
  }
  summary["recall"] = {{"asked", settings.recall},
                       {"measured", report.recall},
                       {"error", report.recall_error},
                       {"sample", report.recall_sample}};
  summary["compared_share"] = report.compared_share;
  summary["balance"] = report.balance;

  job.say(fmt::format("Neighbours: {} for each row, by {} search{}", settings.k, report.method,
                      how.empty() ? "" : " (" + how + ")"));
  const std::string recall = report.method == "exact"
                                 ? "recall 1"
                                 : fmt::format("recall {:.3f} ± {:.3f} on {} rows not used for tuning", report.recall,
                                               report.recall_error, report.recall_sample);
  job.say(fmt::format("  {}; {:.1f}% of the corpus compared; the busiest rank did {:.2f} times the mean work", recall,
                      100 * report.compared_share, report.balance));
  return summary;
}

Json report_diagnosis(Job& job, const GraphDiagnosis& diagnosis, const Metric& metric) {
  const bool suggest = is_angular(metric.distance) && !metric.projection;
  const char* remedy = suggest ? "; denoising with --components 64 may help" : "";
  if (diagnosis.has_hubs()) {
    job.monitor().warn(fmt::format("{} hubs hold {:.0f}% of all places in the neighbour lists{}", diagnosis.hubs,
                                   100 * diagnosis.hub_share, remedy));
  }
  if (diagnosis.follows_totals()) {
    job.monitor().warn(
        fmt::format("neighbours follow row totals, and may reflect sampling depth more than content{}", remedy));
  }
  return {{"hubs", diagnosis.hubs},
          {"hub_share", diagnosis.hub_share},
          {"total_correlation", diagnosis.total_correlation},
          {"total_shift", diagnosis.total_shift},
          {"suggests_components", suggest && (diagnosis.has_hubs() || diagnosis.follows_totals())}};
}

Json report_accuracy(Job& job, const NeighborLists& neighbors, const Shard& corpus, Input& input, Input& asker) {
  // The two files number their classes apart, so they are matched by name.
  const std::vector<std::string>& classes = input.dataset().class_names;
  std::map<std::string, int32_t> numbers;
  for (const std::string& name : classes) numbers.emplace(name, numbers.size());
  std::vector<int32_t> expected = asker.filled_labels();
  for (int32_t& label : expected) {
    if (label < 0 || &asker == &input) continue;
    const auto match = numbers.find(asker.dataset().class_names[label]);
    label = match == numbers.end() ? static_cast<int32_t>(classes.size()) : match->second;
  }
  const Estimate accuracy = estimate_mean(
      job.comm(), vote_outcomes(job.comm(), neighbors, corpus.positions, input.filled_labels(), expected));
  const size_t voters = std::min(neighbors.k(), scoring_neighbors);
  job.say(fmt::format("  {}-NN accuracy {:.1f}% ± {:.1f} on {} labelled rows", voters, 100 * accuracy.mean,
                      100 * accuracy.error, accuracy.count));
  return {{"voters", voters}, {"mean", accuracy.mean}, {"error", accuracy.error}, {"rows", accuracy.count}};
}

class KnnCommand : public Command {
  void declare(const OptionSet& options) override {
    input_.declare(options);
    options.add("-o,--output", output_, "Where to write the neighbours").required().shown_as("FILE");
    metric_.declare(options);
    search_.declare(options);
    queries_.declare_queries(options);
  }

  void run(Job& job) override {
    job.check_output(output_);
    const MetricChoice choice(job, metric_);
    check_search(search_.settings(), choice.distance());
    Input input(job, input_, output_, choice.expected_bins());
    std::optional<Input> queries;
    if (queries_.given()) queries.emplace(job, queries_.sharing(input_), output_, &input.dataset().bins);
    require_memory(job.context(),
                   knn_memory(input.corpus().source(), queries ? &queries->corpus().source() : nullptr, search_.k,
                              choice.components()),
                   "knn");
    const Metric metric = choice.resolve(input);
    Shard corpus = input.corpus().load(metric);

    Identity identity = input.identity().set("the metric", metric_fingerprint(metric));
    search_.identify(identity);
    if (queries) identity.set("--queries", queries->fingerprint());
    job.claim_output(output_, identity);
    write_neighbors(job, input, std::move(corpus), queries ? &*queries : nullptr, metric, search_, identity, output_);
  }

  InputOptions input_, queries_;
  MetricOptions metric_;
  SearchOptions search_;
  std::string output_;
};

const Registration<KnnCommand> knn_command(30, "knn", "Find the nearest neighbours of every row, or of queries");

}  // namespace

void SearchOptions::declare(const OptionSet& options) {
  const OptionSet search = options.section("Neighbours");
  search.add("-k,--neighbors", k, "How many for each row").between(1, max_neighbors);
  search.add("--recall", tuning.recall, "The share of the true neighbours to find").between(0.01, 1);
  search.add("--search", tuning.method, "By default, the one with the least work")
      .one_of({"auto", "exact", "cells", "lsh", "charikar"});
  const OptionSet expert = options.section("Neighbours, for experts (tuned if not given)");
  expert.add("--cells", tuning.cells, "Learned centres").between(1, max_cells);
  expert.add("--bits", tuning.bits, "Sign bits: in each table of lsh, or in all for charikar (200)").between(1, 4096);
  expert.add("--tables", tuning.tables, "Tables of lsh (4)").between(1, 256);
  expert.add("--probes", tuning.probes, "Buckets to search in each table; overrides --recall").between(1, max_probes);
  expert.add("--shortlist", tuning.shortlist, "Rows to measure exactly for each query").between(1, 16 * max_neighbors);
  expert.add("--sketch", tuning.sketch, "Dimensions in which to screen dense rows; 0 for all")
      .between(0, max_sketch_axes);
  expert.add("--epsilon", tuning.epsilon, "charikar sorts n^(1/(1+epsilon)) orders of the bits (0.5)")
      .between(0.01, 100);
}

SearchSettings SearchOptions::settings() const {
  SearchSettings settings = tuning;
  settings.k = k;
  return settings;
}

void SearchOptions::identify(Identity& identity) const {
  identity.set("-k", k).set("--recall", tuning.recall).set("--search", tuning.method);
  for (const auto& [name, value] : {std::pair{"--cells", tuning.cells},
                                    {"--bits", tuning.bits},
                                    {"--tables", tuning.tables},
                                    {"--probes", tuning.probes},
                                    {"--shortlist", tuning.shortlist},
                                    {"--sketch", tuning.sketch}}) {
    if (value) identity.set(name, *value);
  }
  if (tuning.epsilon) identity.set("--epsilon", *tuning.epsilon);
}

void write_neighbors(Job& job, Input& input, Shard corpus, Input* queries, const Metric& metric,
                     const SearchOptions& options, const Identity& identity, const std::string& path) {
  const SearchSettings settings = options.settings();
  const Shard asked = queries == nullptr ? Shard() : queries->corpus().load(metric);
  SearchResult result = find_neighbors(job.context(), corpus, queries == nullptr ? nullptr : &asked, settings);

  Input& asker = queries == nullptr ? input : *queries;
  Json summary{{"data", input.summary()}, {"metric", metric.name}, {"labels", input.labels_fingerprint()}};
  if (queries != nullptr) summary["queries"] = queries->summary();
  std::vector<int64_t> indices;
  std::vector<float> distances;
  {
    const auto phase = job.monitor().phase("score");
    summary.update(report_search(job, result.report, settings));
    summary["graph"] = report_diagnosis(
        job, diagnose(job.comm(), result.neighbors, corpus, queries == nullptr ? corpus : asked), metric);
    if (input.dataset().has_labels() && asker.dataset().has_labels()) {
      summary["accuracy"] = report_accuracy(job, result.neighbors, corpus, input, asker);
    }
    indices.reserve(result.neighbors.entries().size());
    distances.reserve(result.neighbors.entries().size());
    for (const Neighbor& neighbor : result.neighbors.entries()) {
      indices.push_back(neighbor.position);
      distances.push_back(neighbor.distance);
    }
    result.neighbors = {};
    indices = asker.with_empty_rows<int64_t>(to_row_numbers(job.comm(), corpus, indices), settings.k, -1);
    distances = asker.with_empty_rows<float>(distances, settings.k, NAN);
  }

  ResultWriter writer(job.comm(), path, job.provenance("neighbors", identity));
  writer.add_sharded<int64_t>("indices", indices, settings.k);
  writer.add_sharded<float>("distances", distances, settings.k);
  add_metric(writer, metric);
  input.describe_rows(writer);
  if (queries != nullptr) queries->describe_queries(writer);
  job.commit(writer, summary);
}

}  // namespace aitch
