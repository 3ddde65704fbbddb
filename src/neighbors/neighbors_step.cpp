#include "neighbors/neighbors_step.hpp"

#include <nlohmann/json.hpp>

#include "core/settings.hpp"
#include "metric/metric_choice.hpp"
#include "neighbors/diagnosis.hpp"
#include "neighbors/pairs_step.hpp"
#include "scores/scoring.hpp"
#include "scores/vote.hpp"
#include "store/metric_file.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

void say_search(const Context& context, const SearchReport& report, const SearchSettings& settings) {
  std::string how = report.reason;
  for (const auto& [name, value] : report.parameters)
    how += fmt::format("{}{} {}", how.empty() ? "" : ", ", name, value);
  context.monitor.say(fmt::format("Neighbours: {} for each row, by {} search{}", settings.k, report.method,
                                  how.empty() ? "" : " (" + how + ")"));
  const std::string recall = report.method == "exact"
                                 ? "recall 1"
                                 : fmt::format("recall {:.3f} ± {:.3f} on {} rows not used for tuning", report.recall,
                                               report.recall_error, report.recall_sample);
  context.monitor.say(
      fmt::format("  {}; {:.1f}% of the corpus compared; the busiest rank did {:.2f} times the mean work", recall,
                  100 * report.compared_share, report.balance));
}

Json report_diagnosis(const Context& context, const GraphDiagnosis& diagnosis, const Metric& metric) {
  const bool suggest = is_angular(metric.distance) && !metric.projection;
  const char* remedy = suggest ? "; denoising with `components` 64 may help" : "";
  if (diagnosis.has_hubs()) {
    context.monitor.warn(fmt::format(
        "{} hubs hold {:.0f}% of all places in the neighbour lists (a hub is a row that is near very many others){}",
        diagnosis.hubs, 100 * diagnosis.hub_share, remedy));
  }
  if (diagnosis.follows_totals()) {
    context.monitor.warn(
        fmt::format("neighbours follow row totals, and may reflect sampling depth more than content{}", remedy));
  }
  return {{"hubs", diagnosis.hubs},
          {"hub_share", diagnosis.hub_share},
          {"total_correlation", diagnosis.total_correlation},
          {"total_shift", diagnosis.total_shift},
          {"suggests_components", suggest && (diagnosis.has_hubs() || diagnosis.follows_totals())}};
}

Json report_accuracy(const Context& context, const NeighborLists& neighbors, const Shard& corpus, Input& input,
                     Input& asker) {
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
      context.comm, vote_outcomes(context.comm, neighbors, corpus.positions, input.filled_labels(), expected));
  const size_t voters = std::min(neighbors.k(), scoring_neighbors);
  context.monitor.say(fmt::format("  {}-NN accuracy {:.1f}% ± {:.1f} on {} labelled rows", voters, 100 * accuracy.mean,
                                  100 * accuracy.error, accuracy.count));
  return {{"voters", voters}, {"mean", accuracy.mean}, {"error", accuracy.error}, {"rows", accuracy.count}};
}

/// Collective. As to_rows, for `some` of this rank's queries.
Neighbors to_rows(Communicator& comm, const NeighborLists& lists, const Shard& corpus, const RowLayout& queries,
                  Range some) {
  const size_t k = lists.k();
  Neighbors rows{k};
  rows.indices.resize(some.size() * k, -1);
  rows.distances.resize(some.size() * k, NAN);
  auto empty = std::ranges::lower_bound(queries.empty_rows, some.first);
  for (size_t i = 0, list = some.first - queries.rows.first - (empty - queries.empty_rows.begin()); i < some.size();
       ++i) {
    if (empty != queries.empty_rows.end() && *empty == some.first + i) {
      ++empty;
      continue;
    }
    std::ranges::transform(lists[list], &rows.indices[i * k], &Neighbor::position);
    std::ranges::transform(lists[list++], &rows.distances[i * k], &Neighbor::distance);
  }
  rows.indices = to_row_numbers(comm, corpus, std::move(rows.indices));
  return rows;
}

/// Collective. Opens the `writer`, and gives it the lists in batches, since they can be most of a job's memory.
void write_lists(const Context& context, BundleWriter& writer, const NeighborLists& lists, const Shard& corpus,
                 Input& asker) {
  const auto phase = context.monitor.phase("write");
  const Partition& owners = asker.corpus().row_owners();
  writer.reserve<int64_t>("indices", owners.total(), lists.k());
  writer.reserve<float>("distances", owners.total(), lists.k());
  writer.open();
  const RowLayout layout = asker.layout();
  const size_t step = divide_up(context.batch_bytes() / 2, lists.k() * sizeof(Neighbor));
  for (size_t first = 0; first < owners.largest(); first += step) {
    const Range some = batch_at(layout.rows.first + first, step, layout.rows.end);
    const Neighbors rows = to_rows(context.comm, lists, corpus, layout, some);
    context.comm.agree([&] {
      writer.write<int64_t>("indices", some.first, rows.indices);
      writer.write<float>("distances", some.first, rows.distances);
    });
  }
}

}  // namespace

Neighbors to_rows(Communicator& comm, const NeighborLists& lists, const Shard& corpus, const RowLayout& queries) {
  return to_rows(comm, lists, corpus, queries, queries.rows);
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

Bundle list_neighbors(const Context& context, Input& input, Shard& corpus, bool keep_points, Input* queries,
                      const Metric& metric, const SearchSettings& settings, const Step& step) {
  const Shard asked = queries == nullptr ? Shard() : queries->corpus().load(metric);
  Index index(context, std::move(corpus), settings);
  if (queries == nullptr) index.consider_all_pairs(context);
  index.build(context, queries == nullptr ? nullptr : &asked);
  SearchResult result = index.search(context, queries == nullptr ? nullptr : &asked);
  corpus = keep_points ? index.release(context) : index.discard();

  Input& asker = queries == nullptr ? input : *queries;
  Json summary{{"data", input.summary()}, {"metric", metric.name}, {"labels", input.labels_fingerprint()}};
  if (queries != nullptr) summary["queries"] = queries->summary();
  {
    const auto phase = context.monitor.phase("score");
    summary.update(summarize_search(result.report, settings));
    say_search(context, result.report, settings);
    summary["graph"] = report_diagnosis(
        context, diagnose(context.comm, result.neighbors, corpus, queries == nullptr ? corpus : asked), metric);
    if (input.dataset().has_labels() && asker.dataset().has_labels()) {
      summary["accuracy"] = report_accuracy(context, result.neighbors, corpus, input, asker);
    }
  }

  BundleWriter writer = step.writer("neighbors");
  add_metric(writer, metric);
  input.describe_rows(writer);
  if (queries != nullptr) queries->describe_queries(writer);
  write_lists(context, writer, result.neighbors, corpus, asker);
  return step.commit(writer, summary);
}

Bundle list_neighbors(Store& store, const Histograms& rows, const KnnSettings& settings) {
  const Context& context = store.context();
  store.claim();
  require_between("within", settings.within, 0, 1e30);
  const MetricChoice choice(context, settings.metric);
  check_search(settings.search, choice.distance());
  Input input(store, rows, {choice.expected_bins()});
  const std::unique_ptr<Input> queries = input.open_queries(store, settings.queries);
  require_memory(context,
                 knn_memory(input.corpus().source(), queries ? &queries->corpus().source() : nullptr, settings.search.k,
                            choice.components()),
                 "knn");
  const Metric metric = choice.resolve(input);
  Shard corpus = input.corpus().load(metric);

  Identity identity = choice.identity(input, metric);
  identify(identity, settings.search);
  if (queries) identity.set("--queries", queries->fingerprint());
  if (settings.within) identity.erase("-k").set("--within", *settings.within);
  const Step step = store.plan(identity);
  if (settings.within) {
    return list_pairs(context, input, std::move(corpus), queries.get(), metric, *settings.within, settings.search,
                      step);
  }
  return list_neighbors(context, input, corpus, false, queries.get(), metric, settings.search, step);
}

}  // namespace aitch
