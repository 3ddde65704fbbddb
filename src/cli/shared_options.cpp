#include "cli/shared_options.hpp"

#include <fmt/core.h>
#include <charconv>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

namespace aitch {
namespace {

void declare_file_options(const OptionSet& options, const std::string& prefix, ReadSettings& dataset) {
  options.add(prefix + "dataset", dataset.dataset, "The matrix inside an HDF5 file (/X) or an .npz").shown_as("PATH");
  options.flag(prefix + "transpose", dataset.transpose, "Samples are the columns");
  options.add(prefix + "labels", dataset.labels, "The dataset or column of labels (/labels, if present)")
      .shown_as("NAME");
  options.add(prefix + "labels-file", dataset.labels_file, "Take the labels from this file").shown_as("FILE");
  options.add(prefix + "bin-names", dataset.bin_names, "A vocabulary or a taxonomy for the bins").shown_as("FILE");
  options.add(prefix + "header", dataset.header, "Whether a text table's first line names its columns")
      .one_of({"auto", "yes", "no"});
  options
      .add(prefix + "skip-columns", dataset.skip_columns,
           "A text table's columns that are not bins, by name or number from 1")
      .shown_as("A,B");
}

void read_cluster_range(const std::string& given, ClusterSettings& cluster) {
  std::istringstream text(given);
  int64_t fewest = 0;
  text >> fewest;
  int64_t most = fewest;
  char colon = ':';
  const bool is_range = !text.eof();
  if (is_range) text >> colon >> most;
  if (text.fail() || !text.eof() || colon != ':' || fewest < 1 || most < fewest || most > max_clusters) {
    throw Error(Cause::input,
                fmt::format("--clusters takes a number from 1 to {}, or a rising range such as 5:50, not '{}'",
                            max_clusters, given));
  }
  cluster.clusters = fewest;
  if (is_range) cluster.most_clusters = most;
}

}  // namespace

void declare_general(const OptionSet& options, SessionSettings& settings, Output& output) {
  options.add("--seed", settings.seed, "Seed of all random choices");
  const auto read_threads = [&](const std::string& text) {
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), settings.threads);
    if (fault == std::errc() && end == text.data() + text.size() && settings.threads != 0) return;
    throw Error(Cause::input, fmt::format("--threads: {} is not a number from 1 up", text));
  };
  options.parsed("--threads", read_threads, "Cores to use when there is no MPI launcher; by default all")
      .shown_as("INT");
  options
      .parsed(
          "--memory", [&](const std::string& text) { settings.memory = text.empty() ? 0 : parse_size(text, "memory"); },
          "Budget of one process with all its threads, such as 2G; by default from SLURM or the machine")
      .shown_as("SIZE");
  options
      .parsed(
          "--round-size",
          [&](const std::string& text) { settings.round_size = text.empty() ? 0 : parse_size(text, "round_size"); },
          "The most that one MPI call moves between two ranks (64M)")
      .shown_as("SIZE");
  options.add("--checkpoint", output.checkpoint, "Save progress in this folder, and resume from it").shown_as("DIR");
  options.add("--checkpoint-every", output.checkpoint_every, "Time between checkpoints").shown_as("SECONDS");
  options.flag("--force", output.force, "Replace a result or checkpoint that came from other data or options");
}

void declare_output(const OptionSet& options, Output& output, const char* help, const char* kind) {
  const auto read = [&output](const std::string& path) {
    if (path.empty()) throw Error(Cause::input, "-o is empty; give it a name");
    output.path = path;
  };
  options.parsed("-o,--output", read, help).required().shown_as(kind);
}

OptionSet::Option declare_file(const OptionSet& options, const char* name, Histograms& rows, const char* help) {
  return options
      .parsed(
          name, [&rows](const std::string& path) { rows.paths.assign(path.empty() ? 0 : 1, path); }, help)
      .shown_as("FILE");
}

void declare_show(const OptionSet& options, std::vector<std::string>& columns) {
  options.add("--show", columns, "Columns of the data's own file whose values go into the report, or all")
      .shown_as("A,B");
}

void declare_embedding(const OptionSet& options, EmbedSettings& embed) {
  const OptionSet section = options.section("Ordinary points, in place of histograms");
  section.add("--embed", embed.kind, "Take rows of any numbers to spherical normals, by a mixture").one_of({"normals"});
  section.flag("--standardize", embed.standardize, "Give every column the same spread first");
  section.add("--truncation", embed.truncation, "The most components of the mixture (64)");
  section.add("--sweeps", embed.sweeps, "Passes of the sampler over the rows (1024)");
}

void declare_input(const OptionSet& options, Histograms& rows) {
  declare_file(options, "DATA", rows, "The histograms, one a row").required();
  declare_reading(options, rows);
}

void declare_study(const OptionSet& options, Histograms& rows, const char* name, const char* help) {
  options.add(name, rows.paths, help).shown_as("FILE");
  options
      .add("--samples", rows.reading.samples,
           "In place of those, a sheet with a line for each file: its path, and any other columns")
      .shown_as("FILE");
  declare_reading(options, rows);
}

void declare_reading(const OptionSet& options, Histograms& rows) {
  const OptionSet section = options.section("Input");
  section
      .add("--text", rows.reading.text,
           "The rows are raw texts, in this column or key; a folder of .txt files needs no option")
      .shown_as("COLUMN");
  declare_file_options(section, "--", rows.reading);
  section
      .add("--keep-bins", rows.reading.keep_bins,
           "Keep only bins whose name or description has this regular expression")
      .shown_as("PATTERN");
  section.add("--drop-bins", rows.reading.drop_bins, "Leave out such bins").shown_as("PATTERN");
  section.add("--collapse", rows.reading.collapse, "Add up the bins by their taxonomy, at genus, family and so on")
      .shown_as("RANK");
  section
      .add("--metadata", rows.reading.metadata,
           "A table of what you know of the rows, for --where and an atlas's report")
      .shown_as("FILE");
  section.add("--where", rows.reading.where, "Only the rows with these values; != leaves rows out, and < and > compare")
      .shown_as("COLUMN=A,B");
  section.add("--rows", rows.reading.rows, "Only the rows that this file lists, as a report saves them")
      .shown_as("FILE");
  section.flag("--as-is", rows.reading.as_is, "Apply nothing that aitch knows of other tools' layouts");
  section.flag("--as-counts", rows.reading.as_counts, "Take the values as they are, though they look like logarithms");
  section.flag("--align-bins", rows.reading.align_bins, "Match the bins of queries, a model or several inputs by name");
  section.add("--empty-rows", rows.reading.empty_rows, "What to do with rows of all zeros").one_of({"skip", "error"});
}

void declare_queries(const OptionSet& options, Histograms& queries) {
  const OptionSet section = options.section("Queries");
  declare_file(section, "--queries", queries, "Other histograms, with the bins of DATA");
  declare_file_options(section, "--query-", queries.reading);
}

void declare_metric(const OptionSet& options, MetricOptions& metric) {
  const OptionSet section = options.section("Metric");
  section.add("-m,--model", metric.model, "A model from aitch learn").shown_as("FILE");
  section.add("--metric", metric.settings.name, "A fixed metric").one_of(choices_of("metric"));
  section.add("--pseudocount", metric.settings.pseudocount,
              "For ilr: 1 for whole counts, else half the smallest value");
  section.add("--components", metric.settings.components, "Denoise the mapped rows to this many dimensions");
}

void declare_angular_metric(const OptionSet& options, MetricOptions& metric) {
  const OptionSet section = options.section("Metric");
  section.add("-m,--model", metric.model, "A model from aitch learn, in place of learning one").shown_as("FILE");
  section.add("--metric", metric.settings.name, "A fixed metric").one_of(choices_of("angular metric"));
}

void declare_min_total(const OptionSet& options, std::optional<double>& min_total) {
  options.add("--min-total", min_total, "Leave out rows with fewer counts, in place of aitch's own rule; 0 keeps all")
      .shown_as("N");
}

void declare_learning(const OptionSet& options, LearnSettings& learn) {
  const OptionSet section = options.section("Learning");
  section.add("--method", learn.method, "How to learn").one_of(choices_of("method"));
  section
      .add("--select", learn.select,
           "What judges the candidates; by default agreement for auto, davies-bouldin for le-cuturi and pfim, and none "
           "for lebanon")
      .one_of(choices_of("select"));
  section.add("--select-clusters", learn.select_clusters, "K of the clusters that the Davies-Bouldin index judges");
  section.add("--grid", learn.grid, "Settings that le-cuturi and pfim try: 1, 9 or the paper's 108")
      .one_of(choices_of("grid"));
  section.add("--steps", learn.steps,
              "Gradient steps of the fit; by default 60, 15 in an atlas, and up to 1500 for le-cuturi and pfim");
  const auto read_batch = [&learn](const std::string& text) {
    const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), learn.batch.emplace());
    if (fault == std::errc() && end == text.data() + text.size()) return;
    throw Error(Cause::input,
                fmt::format("--batch takes the number of rows in a step of learning; to correct an atlas for "
                            "batches, give --batch-key {}",
                            text));
  };
  section.parsed("--batch", read_batch, "Rows in a mini-batch; by default 512, or 32 for le-cuturi and pfim")
      .shown_as("INT");
}

void declare_search(const OptionSet& options, SearchSettings& search) {
  const OptionSet section = options.section("Neighbours");
  section.add("-k,--neighbors", search.k, "How many for each row");
  section.add("--recall", search.recall, "The share of the true neighbours to find");
  section.add("--search", search.search, "By default, the one with the least work").one_of(choices_of("search"));
  const OptionSet expert = options.section("Neighbours, for experts (tuned if not given)");
  expert.add("--cells", search.cells, "Learned centres");
  expert.add("--bits", search.bits, "Sign bits: in each table of lsh, or in all for charikar (200)");
  expert.add("--tables", search.tables, "Tables of lsh (4)");
  expert.add("--probes", search.probes, "Buckets to search in each table; overrides --recall");
  expert.add("--shortlist", search.shortlist, "Rows to measure exactly for each query");
  expert.add("--sketch", search.sketch, "Dimensions in which to screen dense rows; 0 for all");
  expert.add("--epsilon", search.epsilon, "charikar sorts n^(1/(1+epsilon)) orders of the bits (0.5)");
}

void declare_clusters(const OptionSet& options, ClusterSettings& cluster, bool& given) {
  const OptionSet section = options.section("Clusters");
  const auto read = [&](const std::string& text) {
    given = !text.empty();
    if (given) read_cluster_range(text, cluster);
  };
  section.parsed("--clusters", read, "How many, or a range to choose from by silhouette").shown_as("K|A:B");
  section.add("--algorithm", cluster.algorithm, "Swap search, or the paper's alternating method")
      .one_of(choices_of("algorithm"));
  section.add("--restarts", cluster.restarts, "Keep the best of this many searches");
}

MetricSettings MetricOptions::open(Session& session) const {
  MetricSettings opened = settings;
  if (!model.empty()) opened.model = session.open<Result>(model);
  return opened;
}

double seconds_of(const Result& result) { return nlohmann::json::parse(result.summary())["performance"]["seconds"]; }

std::string report_in(const Output& folder) { return std::filesystem::path(folder.path) / "report.html"; }

}  // namespace aitch
