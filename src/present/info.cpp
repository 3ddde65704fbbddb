#include <filesystem>
#include <numeric>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "atlas/settings.hpp"
#include "core/settings.hpp"
#include "medoids/cluster.hpp"
#include "neighbors/index.hpp"
#include "parallel/memory.hpp"
#include "present/contrast_findings.hpp"
#include "present/findings.hpp"
#include "present/info.hpp"
#include "similarity/short_vectors.hpp"
#include "store/bundle.hpp"
#include "store/bundle_contents.hpp"
#include "store/hdf5.hpp"
#include "table/formats/text.hpp"
#include "table/input.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

void say_field(const Context& context, const std::string& name, const std::string& value) {
  context.monitor.say(fmt::format("{:<18} {}", name + ":", value));
}

/// The single values of a summary, under their paths; lists are left to the report.
void say_values(const Context& context, const Json& summary, const std::string& prefix) {
  for (const auto& [key, value] : summary.items()) {
    if (value.is_object()) say_values(context, value, prefix + key + ".");
    if (value.is_array() || value.is_object() || value.is_null()) continue;
    context.monitor.say(fmt::format("  {}{} = {}", prefix, key,
                                    value.is_string()         ? value.get<std::string>()
                                    : value.is_number_float() ? fmt::format("{:.6g}", value.get<double>())
                                                              : value.dump()));
  }
}

/// What each kind of file is for.
const char* purpose_of(const std::string& kind) {
  constexpr std::pair<const char*, const char*> purposes[] = {
      {"model", "a metric, for `model` in other commands"},
      {"neighbors", "each row's nearest rows, and the distances to them"},
      {"clusters", "each row's cluster, and the clusters' medoids"},
      {"index", "all that aitch query needs to place new rows"},
      {"answers", "each query's nearest saved rows, its novelty, and its label"},
      {"contrast tests", "the tables of a contrast, at full precision"},
      {"pairs", "all pairs of rows within a distance"},
      {"atlas map", "each row's place on the map in /X, and its heat coordinates"},
      {"atlas clusters", "each row's cluster, the medoids, and the other numbers of clusters that were tried"},
      {"atlas markers", "each cluster's best bins, with their effect sizes"},
      {"atlas annotations", "each row's total, labels and metadata, for aitch export"}};
  const auto* found = std::ranges::find_if(purposes, [&](const auto& purpose) { return kind == purpose.first; });
  return found == std::end(purposes) ? nullptr : found->second;
}

void describe_folder(const Context& context, const std::string& folder) {
  const Collection collection = Collection::open(folder);
  const Json whole = collection.summary();
  const report::Field summary(whole);
  say_field(context, "Folder", folder);
  say_field(context, "Kind", summary["kind"].text());
  say_field(context, "Command", summary["command_line"].text());
  if (summary["kind"].text() == "atlas") {
    for (const std::string& finding : report::main_findings(summary)) context.monitor.say(finding);
  }
  if (summary["kind"].text() == "contrast") {
    for (const std::string& finding : report::contrast_findings(summary)) context.monitor.say(finding);
  }
  context.monitor.say("Files:");
  context.monitor.say(fmt::format("  {:<16} {}", "report.html", "the page to read first"));
  for (const std::string name : Collection::part_names) {
    const char* purpose = collection.parts.contains(name) ? purpose_of(collection.part(name).kind()) : nullptr;
    if (purpose != nullptr) context.monitor.say(fmt::format("  {:<16} {}", name + ".h5", purpose));
  }
}

void describe_result(const Context& context, const std::string& path) {
  const Bundle reader(path);
  const std::vector<double> seed = reader.number_attribute("seed");
  say_field(context, "File", path);
  say_field(context, "Kind", reader.text_attribute("kind").empty() ? "model" : reader.text_attribute("kind"));
  if (const char* purpose = purpose_of(reader.text_attribute("kind"))) say_field(context, "Holds", purpose);
  if (!reader.text_attribute("metric").empty()) say_field(context, "Metric", reader.text_attribute("metric"));
  if (!seed.empty()) {
    say_field(context, "Made by", "aitch " + reader.text_attribute("aitch_version"));
    say_field(context, "Command", reader.text_attribute("command_line"));
    say_field(context, "Seed", fmt::format("{:.0f}", seed[0]));
  }
  for (const char* name : {"alpha", "lambda"}) {
    const std::vector<double> values = reader.has(name) ? reader.read<double>(name) : std::vector<double>();
    if (values.empty()) continue;
    say_field(context, name, fmt::format("{:.4g} to {:.4g}", std::ranges::min(values), std::ranges::max(values)));
  }
  context.monitor.say("Datasets:");
  for (const auto& [name, array] : reader.contents().arrays) {
    context.monitor.say(fmt::format("  /{:<23} {}", name, hdf5::format_shape(array.shape)));
  }
  const Json summary = Json::parse(reader.text_attribute("summary"), nullptr, false);
  if (!summary.is_object()) return;
  context.monitor.say("Summary:");
  say_values(context, summary, "");
}

/// Collective. Which way the file lies, the first names on each side, and what was made of its layout.
void say_reading(const Context& context, Input& input) {
  constexpr int64_t names_shown = 4;
  const Dataset& dataset = input.dataset();
  say_field(context, "Samples",
            dataset.reading.samples_in_columns ? "the columns of the file" : "the rows of the file");
  std::vector<int64_t> rows(std::min(names_shown, dataset.source->rows()));
  std::iota(rows.begin(), rows.end(), 0);
  if (dataset.has_sample_names) say_field(context, "First samples", shown(input.row_names(rows)));
  const std::span<const std::string> bins = dataset.bins.names;
  if (!bins.empty()) say_field(context, "First bins", shown(bins.first(std::min<size_t>(names_shown, bins.size()))));
  if (bins.size() > names_shown) say_field(context, "Last bin", shown(bins.back()));
  for (const std::string& note : dataset.reading.notes) say_field(context, "Note", note);
}

void say_memory(const Context& context, Corpus& corpus, size_t k, size_t clusters) {
  const RowSource& source = corpus.source();
  const size_t budget = context.memory_bytes * context.comm.ranks_in_process();
  say_field(context, "Memory",
            fmt::format("the budget is {} {} (`memory`); learn and transform need little",
                        format_size(static_cast<double>(budget)),
                        context.comm.ranks_in_process() > 1 ? "for all threads" : "a rank"));
  for (const auto& [stage, need] :
       {std::pair{std::string("atlas"), atlas_search_memory(corpus, usual_atlas_neighbors, 0, context.comm.size())},
        {fmt::format("knn `k` {}", k), knn_memory(source, nullptr, k)},
        {fmt::format("cluster `clusters` {}", clusters), cluster_memory(source, clusters)}}) {
    const int64_t ranks = need.ranks_within(budget);
    context.monitor.say(fmt::format("  {:<24} about {} on one rank; {}", stage, format_size(need.budget_on(1)),
                                    ranks == 0 ? "no number of ranks fits this budget"
                                               : fmt::format("fits {} rank{} or more", ranks, ranks == 1 ? "" : "s")));
  }
}

/// Whether aitch wrote this as something other than a corpus, or it is a user's own model.
bool is_result(const std::string& path) {
  try {
    const hdf5::File file(path);
    const std::string kind = file.text_attribute("kind");
    if (!file.number_attribute("format_version").empty() && !kind.empty()) return kind != "corpus";
    return file.has("alpha") && file.has("lambda") && !file.has("X");
  } catch (const InputError&) {
    return false;  // another format, or a fault that opening it as a corpus explains
  }
}

void describe_corpus(const Store& store, const Histograms& rows, const InfoSettings& settings) {
  const Context& context = store.context();
  Input input(store, rows, {.joins_by_name = true});
  const Dataset& dataset = input.dataset();
  const RowSource& source = *dataset.source;
  say_field(context, "File", source.name());
  say_field(context, "Kind", source.sparse() ? "corpus, sparse" : "corpus, dense");
  say_field(context, "Rows", fmt::format("{}{}", source.rows(), dataset.has_sample_names ? ", named" : ""));
  say_field(context, "Bins", fmt::format("{}{}", source.bins(), dataset.bins.names.empty() ? "" : ", named"));
  say_reading(context, input);
  const int64_t labelled = context.comm.sum(std::ranges::count_if(dataset.labels(), [](int32_t l) { return l >= 0; }));
  say_field(
      context, "Labels",
      dataset.has_labels() ? fmt::format("{} classes, on {} rows", dataset.class_names().size(), labelled) : "none");
  say_memory(context, input.corpus(), settings.k,
             settings.clusters.value_or(dataset.has_labels() ? dataset.class_names().size() : 30));

  const Survey& survey = input.corpus().survey();
  const std::vector<int64_t>& rows_using_bin = survey.statistics.rows_using_bin;
  const int64_t filled = std::accumulate(rows_using_bin.begin(), rows_using_bin.end(), int64_t{0});
  const double per_row = static_cast<double>(filled) / static_cast<double>(source.rows());
  say_field(context, "Non-zeros",
            fmt::format("{} ({:.1f} a row, {:.3g}%)", filled, per_row, 100 * per_row / source.bins()));
  say_field(context, "Values",
            fmt::format("{}, from {:g} to {:g}", survey.statistics.whole_counts ? "whole counts" : "not whole",
                        survey.statistics.smallest_positive, survey.largest_value));
  say_field(context, "Empty rows", fmt::to_string(source.rows() - survey.positions.total()));
  say_field(context, "Unused bins", fmt::to_string(std::ranges::count(rows_using_bin, 0)));
  for (const std::string& warning : context.monitor.warnings()) say_field(context, "Doubt", warning);
}

}  // namespace

void say_info(const Store& store, const Histograms& rows, const InfoSettings& settings) {
  namespace fs = std::filesystem;
  require_between("k", settings.k, 1, max_neighbors);
  require_between("clusters", settings.clusters, 1, max_clusters);
  Communicator& comm = store.context().comm;
  const fs::path path = rows.paths.size() == 1 && comm.is_root() ? rows.paths[0] : "";
  std::error_code ignored;
  const bool folder = !path.empty() && fs::exists(path / Collection::summary_name, ignored) &&
                      fs::exists(path / "report.html", ignored);
  if (!comm.any(folder || (!path.empty() && rows.reading.dataset.empty() && is_result(path)))) {
    return describe_corpus(store, rows, settings);
  }
  comm.agree([&] {
    if (!comm.is_root()) return;
    if (folder) return describe_folder(store.context(), path);
    describe_result(store.context(), path);
  });
}

}  // namespace aitch
