#include "api/knn.hpp"

#include <nlohmann/json.hpp>

#include "api/jobs.hpp"
#include "api/metric_choice.hpp"
#include "api/pairs.hpp"
#include "core/settings.hpp"
#include "io/metric_file.hpp"
#include "scores/vote.hpp"
#include "stages/knn/diagnosis.hpp"
#include "stages/memory_needs.hpp"
#include "stages/scoring.hpp"

namespace aitch {
namespace {

void say_search(Job& job, const SearchReport& report, const SearchSettings& settings) {
  std::string how = report.reason;
  for (const auto& [name, value] : report.parameters)
    how += fmt::format("{}{} {}", how.empty() ? "" : ", ", name, value);
  job.say(fmt::format("Neighbours: {} for each row, by {} search{}", settings.k, report.method,
                      how.empty() ? "" : " (" + how + ")"));
  const std::string recall = report.method == "exact"
                                 ? "recall 1"
                                 : fmt::format("recall {:.3f} ± {:.3f} on {} rows not used for tuning", report.recall,
                                               report.recall_error, report.recall_sample);
  job.say(fmt::format("  {}; {:.1f}% of the corpus compared; the busiest rank did {:.2f} times the mean work", recall,
                      100 * report.compared_share, report.balance));
}

Json report_diagnosis(Job& job, const GraphDiagnosis& diagnosis, const Metric& metric) {
  const bool suggest = is_angular(metric.distance) && !metric.projection;
  const char* remedy = suggest ? "; denoising with `components` 64 may help" : "";
  if (diagnosis.has_hubs()) {
    job.monitor().warn(fmt::format(
        "{} hubs hold {:.0f}% of all places in the neighbour lists (a hub is a row that is near very many others){}",
        diagnosis.hubs, 100 * diagnosis.hub_share, remedy));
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
  const std::span classes = input.dataset().class_names();
  std::map<std::string, int32_t> numbers;
  for (const std::string& name : classes) numbers.emplace(name, numbers.size());
  std::vector<int32_t> expected = asker.filled_labels();
  for (int32_t& label : expected) {
    if (label < 0 || &asker == &input) continue;
    const auto match = numbers.find(asker.dataset().class_names()[label]);
    label = match == numbers.end() ? static_cast<int32_t>(classes.size()) : match->second;
  }
  const Estimate accuracy = estimate_mean(
      job.comm(), vote_outcomes(job.comm(), neighbors, corpus.positions, input.filled_labels(), expected));
  const size_t voters = std::min(neighbors.k(), scoring_neighbors);
  job.say(fmt::format("  {}-NN accuracy {:.1f}% ± {:.1f} on {} labelled rows", voters, 100 * accuracy.mean,
                      100 * accuracy.error, accuracy.count));
  return {{"voters", voters}, {"mean", accuracy.mean}, {"error", accuracy.error}, {"rows", accuracy.count}};
}

}  // namespace

Neighbors to_rows(Communicator& comm, const NeighborLists& lists, const Shard& corpus, const RowLayout& queries) {
  Neighbors rows{lists.k()};
  rows.indices.reserve(lists.entries().size());
  rows.distances.reserve(lists.entries().size());
  for (const Neighbor& neighbor : lists.entries()) {
    rows.indices.push_back(neighbor.position);
    rows.distances.push_back(neighbor.distance);
  }
  rows.indices = to_row_numbers(comm, corpus, rows.indices);
  rows.indices = queries.with_empty_rows<int64_t>(rows.indices, rows.k, -1);
  rows.distances = queries.with_empty_rows<float>(rows.distances, rows.k, NAN);
  return rows;
}

Json summarize_search(const SearchReport& report, const SearchSettings& settings) {
  Json summary{{"k", settings.k}, {"search", report.method}, {"reason", report.reason}, {"parameters", Json::object()}};
  for (const auto& [name, value] : report.parameters) summary["parameters"][name] = value;
  summary["recall"] = {{"asked", settings.recall},
                       {"measured", report.recall},
                       {"error", report.recall_error},
                       {"sample", report.recall_sample}};
  summary["compared_share"] = report.compared_share;
  summary["balance"] = report.balance;
  return summary;
}

void identify(Identity& identity, const SearchSettings& settings) {
  identity.set("-k", settings.k).set("--recall", settings.recall).set("--search", settings.search);
  for (const auto& [name, value] : {std::pair{"--cells", settings.cells},
                                    {"--bits", settings.bits},
                                    {"--tables", settings.tables},
                                    {"--probes", settings.probes},
                                    {"--shortlist", settings.shortlist},
                                    {"--sketch", settings.sketch}}) {
    if (value) identity.set(name, *value);
  }
  if (settings.epsilon) identity.set("--epsilon", *settings.epsilon);
}

void write_neighbors(Job& job, Input& input, Shard& corpus, bool keep_points, Input* queries, const Metric& metric,
                     const SearchSettings& settings, const Identity& identity, const std::string& path) {
  const Shard asked = queries == nullptr ? Shard() : queries->corpus().load(metric);
  Index index(job.context(), std::move(corpus), settings);
  index.build(job.context(), queries == nullptr ? nullptr : &asked);
  SearchResult result = index.search(job.context(), queries == nullptr ? nullptr : &asked);
  corpus = keep_points ? index.release(job.context()) : index.discard();

  Input& asker = queries == nullptr ? input : *queries;
  Json summary{{"data", input.summary()}, {"metric", metric.name}, {"labels", input.labels_fingerprint()}};
  if (queries != nullptr) summary["queries"] = queries->summary();
  Neighbors rows;
  {
    const auto phase = job.monitor().phase("score");
    summary.update(summarize_search(result.report, settings));
    say_search(job, result.report, settings);
    summary["graph"] = report_diagnosis(
        job, diagnose(job.comm(), result.neighbors, corpus, queries == nullptr ? corpus : asked), metric);
    if (input.dataset().has_labels() && asker.dataset().has_labels()) {
      summary["accuracy"] = report_accuracy(job, result.neighbors, corpus, input, asker);
    }
    rows = to_rows(job.comm(), std::exchange(result.neighbors, {}), corpus, asker.layout());
  }

  ResultWriter writer(job.comm(), path, job.provenance("neighbors", identity));
  writer.add_sharded<int64_t>("indices", rows.indices, settings.k);
  writer.add_sharded<float>("distances", rows.distances, settings.k);
  add_metric(writer, metric);
  input.describe_rows(writer);
  if (queries != nullptr) queries->describe_queries(writer);
  job.commit(writer, summary);
}

void perform(Job& job, const KnnRequest& request) {
  job.check_output(request.output);
  require_between("within", request.within, 0, 1e30);
  const MetricChoice choice(job, request.metric);
  check_search(request.search, choice.distance());
  Input input(job, request.input, request.output, choice.expected_bins());
  std::optional<Input> queries;
  if (request.queries.given())
    queries.emplace(job, request.queries.sharing(request.input), request.output, &input.dataset().bins);
  require_memory(job.context(),
                 knn_memory(input.corpus().source(), queries ? &queries->corpus().source() : nullptr, request.search.k,
                            choice.components()),
                 "knn");
  const Metric metric = choice.resolve(input);
  Shard corpus = input.corpus().load(metric);

  Identity identity = choice.identity(input, metric);
  identify(identity, request.search);
  if (queries) identity.set("--queries", queries->fingerprint());
  if (request.within) identity.erase("-k").set("--within", *request.within);
  job.claim_output(request.output, identity);
  if (request.within) {
    return write_pairs(job, input, std::move(corpus), queries ? &*queries : nullptr, metric, *request.within,
                       request.search, identity, request.output);
  }
  write_neighbors(job, input, corpus, false, queries ? &*queries : nullptr, metric, request.search, identity,
                  request.output);
}

}  // namespace aitch
