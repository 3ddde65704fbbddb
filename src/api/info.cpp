#include <filesystem>
#include <numeric>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/input.hpp"
#include "api/jobs.hpp"
#include "api/result_folder.hpp"
#include "core/settings.hpp"
#include "formats/text.hpp"
#include "io/hdf5.hpp"
#include "io/result_reader.hpp"
#include "parallel/memory.hpp"
#include "report/findings.hpp"
#include "stages/cluster/cluster.hpp"
#include "stages/knn/index.hpp"
#include "stages/memory_needs.hpp"

namespace aitch {
namespace {

void say_field(Job& job, const std::string& name, const std::string& value) {
  job.say(fmt::format("{:<18} {}", name + ":", value));
}

/// The single values of a summary, under their paths; lists are left to the report.
void say_values(Job& job, const Json& summary, const std::string& prefix) {
  for (const auto& [key, value] : summary.items()) {
    if (value.is_object()) say_values(job, value, prefix + key + ".");
    if (value.is_array() || value.is_object() || value.is_null()) continue;
    job.say(fmt::format("  {}{} = {}", prefix, key,
                        value.is_string()         ? value.get<std::string>()
                        : value.is_number_float() ? fmt::format("{:.6g}", value.get<double>())
                                                  : value.dump()));
  }
}

void say_datasets(Job& job, const hdf5::File& file, const std::string& group, int depth) {
  for (const std::string& child : file.children(group + "/")) {
    const std::string name = fmt::format("{}/{}", group, child);
    if (!file.is_group(name)) {
      job.say(fmt::format("  {:<24} {}", name, hdf5::format_shape(file.array(name).shape())));
    } else if (depth > 0) {
      say_datasets(job, file, name, depth - 1);
    }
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
      {"pairs", "all pairs of rows within a distance"},
      {"atlas map", "each row's place on the map in /X, and its heat coordinates"},
      {"atlas clusters", "each row's cluster, the medoids, and the other numbers of clusters that were tried"},
      {"atlas markers", "each cluster's best bins, with their effect sizes"},
      {"atlas annotations", "each row's total, labels and metadata, for aitch export"}};
  const auto* found = std::ranges::find_if(purposes, [&](const auto& purpose) { return kind == purpose.first; });
  return found == std::end(purposes) ? nullptr : found->second;
}

void describe_folder(Job& job, const std::string& folder) {
  const Json whole = finished_summary(folder);
  const report::Field summary(whole);
  say_field(job, "Folder", folder);
  say_field(job, "Kind", summary["kind"].text());
  say_field(job, "Command", summary["command_line"].text());
  if (summary["kind"].text() == "atlas") {
    for (const std::string& finding : report::main_findings(summary)) job.say(finding);
  }
  job.say("Files:");
  job.say(fmt::format("  {:<16} {}", "report.html", "the page to read first"));
  for (const char* name :
       {"model.h5", "neighbors.h5", "graph.h5", "clusters.h5", "map.h5", "markers.h5", "annotations.h5", "index.h5"}) {
    const std::filesystem::path path = std::filesystem::path(folder) / name;
    std::error_code ignored;
    if (!std::filesystem::exists(path, ignored)) continue;
    if (const char* purpose = purpose_of(ResultReader(path).text_attribute("kind"))) {
      job.say(fmt::format("  {:<16} {}", name, purpose));
    }
  }
}

void describe_result(Job& job, const std::string& path) {
  const ResultReader reader(path);
  const std::vector<double> seed = reader.number_attribute("seed");
  say_field(job, "File", path);
  say_field(job, "Kind", reader.text_attribute("kind").empty() ? "model" : reader.text_attribute("kind"));
  if (const char* purpose = purpose_of(reader.text_attribute("kind"))) say_field(job, "Holds", purpose);
  if (!reader.text_attribute("metric").empty()) say_field(job, "Metric", reader.text_attribute("metric"));
  if (!seed.empty()) {
    say_field(job, "Made by", "aitch " + reader.text_attribute("aitch_version"));
    say_field(job, "Command", reader.text_attribute("command_line"));
    say_field(job, "Seed", fmt::format("{:.0f}", seed[0]));
  }
  for (const char* name : {"alpha", "lambda"}) {
    const std::vector<double> values = reader.has(name) ? reader.read<double>(name) : std::vector<double>();
    if (values.empty()) continue;
    say_field(job, name, fmt::format("{:.4g} to {:.4g}", std::ranges::min(values), std::ranges::max(values)));
  }
  job.say("Datasets:");
  say_datasets(job, hdf5::File(path), "", 2);
  const Json summary = Json::parse(reader.text_attribute("summary"), nullptr, false);
  if (!summary.is_object()) return;
  job.say("Summary:");
  say_values(job, summary, "");
}

/// Collective. Which way the file lies, the first names on each side, and what was made of its layout.
void say_reading(Job& job, Input& input) {
  constexpr int64_t names_shown = 4;
  const Dataset& dataset = input.dataset();
  say_field(job, "Samples", dataset.reading.samples_in_columns ? "the columns of the file" : "the rows of the file");
  std::vector<int64_t> rows(std::min(names_shown, dataset.source->rows()));
  std::iota(rows.begin(), rows.end(), 0);
  if (dataset.has_sample_names) say_field(job, "First samples", shown(input.row_names(rows)));
  const std::span<const std::string> bins = dataset.bins.names;
  if (!bins.empty()) say_field(job, "First bins", shown(bins.first(std::min<size_t>(names_shown, bins.size()))));
  if (bins.size() > names_shown) say_field(job, "Last bin", shown(bins.back()));
  for (const std::string& note : dataset.reading.notes) say_field(job, "Note", note);
}

void say_memory(Job& job, const RowSource& source, size_t k, size_t clusters) {
  const size_t budget = job.context().memory_bytes * job.comm().ranks_in_process();
  say_field(job, "Memory",
            fmt::format("the budget is {} {} (`memory`); learn and transform need little",
                        format_size(static_cast<double>(budget)),
                        job.comm().ranks_in_process() > 1 ? "for all threads" : "a rank"));
  for (const auto& [stage, need] :
       {std::pair{std::string("atlas"), likeness_memory(source, usual_atlas_neighbors, 0)},
        {fmt::format("knn `k` {}", k), knn_memory(source, nullptr, k)},
        {fmt::format("cluster `clusters` {}", clusters), cluster_memory(source, clusters)}}) {
    const int64_t ranks = need.ranks_within(budget);
    job.say(fmt::format("  {:<24} about {} on one rank; {}", stage, format_size(need.budget_on(1)),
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

class InfoJob {
 public:
  explicit InfoJob(InfoRequest request) : request_(std::move(request)) {}

  void run(Job& job) {
    require_between("k", request_.k, 1, max_neighbors);
    require_between("clusters", request_.clusters, 1, max_clusters);
    const std::string& path = request_.input.dataset.path;
    std::error_code ignored;
    if (job.comm().any(std::filesystem::exists(std::filesystem::path(path) / "summary.json", ignored) &&
                       std::filesystem::exists(std::filesystem::path(path) / "report.html", ignored))) {
      job.comm().agree([&] {
        if (job.comm().is_root()) describe_folder(job, path);
      });
    } else if (job.comm().any(job.comm().is_root() && request_.input.dataset.matrix.empty() && is_result(path))) {
      job.comm().agree([&] {
        if (job.comm().is_root()) describe_result(job, path);
      });
    } else {
      describe_corpus(job);
    }
  }

 private:
  void describe_corpus(Job& job) {
    std::error_code none;  // which leaves the working folder, as for several processes, which may not share /tmp
    const auto scratch =
        job.comm().size() == job.comm().ranks_in_process() ? std::filesystem::temp_directory_path(none) : "";
    Input input(job, request_.input, scratch / "info");
    const Dataset& dataset = input.dataset();
    const RowSource& source = *dataset.source;
    say_field(job, "File", source.name());
    say_field(job, "Kind", source.sparse() ? "corpus, sparse" : "corpus, dense");
    say_field(job, "Rows", fmt::format("{}{}", source.rows(), dataset.has_sample_names ? ", named" : ""));
    say_field(job, "Bins", fmt::format("{}{}", source.bins(), dataset.bins.names.empty() ? "" : ", named"));
    say_reading(job, input);
    const int64_t labelled = job.comm().sum(std::ranges::count_if(dataset.labels(), [](int32_t l) { return l >= 0; }));
    say_field(
        job, "Labels",
        dataset.has_labels() ? fmt::format("{} classes, on {} rows", dataset.class_names().size(), labelled) : "none");
    say_memory(job, source, request_.k,
               request_.clusters.value_or(dataset.has_labels() ? dataset.class_names().size() : 30));

    const Survey& survey = input.corpus().survey();
    const std::vector<int64_t>& rows_using_bin = survey.statistics.rows_using_bin;
    const int64_t filled = std::accumulate(rows_using_bin.begin(), rows_using_bin.end(), int64_t{0});
    const double per_row = static_cast<double>(filled) / static_cast<double>(source.rows());
    say_field(job, "Non-zeros",
              fmt::format("{} ({:.1f} a row, {:.3g}%)", filled, per_row, 100 * per_row / source.bins()));
    say_field(job, "Values",
              fmt::format("{}, from {:g} to {:g}", survey.statistics.whole_counts ? "whole counts" : "not whole",
                          survey.statistics.smallest_positive, survey.largest_value));
    say_field(job, "Empty rows", fmt::to_string(source.rows() - survey.positions.total()));
    say_field(job, "Unused bins", fmt::to_string(std::ranges::count(rows_using_bin, 0)));
    for (const std::string& warning : job.monitor().warnings()) say_field(job, "Doubt", warning);
  }

  InfoRequest request_;
};

}  // namespace

void perform(Job& job, const InfoRequest& request) { InfoJob(request).run(job); }

}  // namespace aitch
