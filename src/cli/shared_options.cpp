#include "cli/shared_options.hpp"

#include <sstream>

#include "api/learn.hpp"
#include "cli/command.hpp"
#include "stages/cluster/cluster.hpp"
#include "stages/knn/settings.hpp"

namespace aitch {
namespace {

void declare_file_options(const OptionSet& options, const std::string& prefix, DatasetOptions& dataset) {
  options.add(prefix + "dataset", dataset.matrix, "The matrix inside an HDF5 file (/X) or an .npz").shown_as("PATH");
  options.flag(prefix + "transpose", dataset.transpose, "Samples are the columns");
  options.add(prefix + "labels", dataset.labels, "The dataset or column of labels (/labels, if present)")
      .shown_as("NAME");
  options.add(prefix + "labels-file", dataset.labels_file, "Take the labels from this file").shown_as("FILE");
  options.add(prefix + "bin-names", dataset.bin_names_file, "A vocabulary or a taxonomy for the bins").shown_as("FILE");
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
    throw InputError(fmt::format("--clusters takes a number from 1 to {}, or a rising range such as 5:50, not '{}'",
                                 max_clusters, given));
  }
  cluster.clusters = fewest;
  if (is_range) cluster.most_clusters = most;
}

}  // namespace

void declare_general(const OptionSet& options, JobSettings& settings) {
  options.add("--seed", settings.seed, "Seed of all random choices");
  options.add("--threads", settings.threads, "Cores to use when there is no MPI launcher; by default all");
  options
      .add("--memory", settings.memory,
           "Budget of one process with all its threads, such as 2G; by default from SLURM or the machine")
      .shown_as("SIZE");
  options.add("--round-size", settings.round_size, "The most that one MPI call moves between two ranks (64M)")
      .shown_as("SIZE");
  options.add("--checkpoint", settings.checkpoint, "Save progress in this folder, and resume from it").shown_as("DIR");
  options.add("--checkpoint-every", settings.checkpoint_every, "Time between checkpoints").shown_as("SECONDS");
  options.flag("--force", settings.force, "Replace a result or checkpoint that came from other data or options");
}

void declare_input(const OptionSet& options, InputSettings& input) {
  options.add("DATA", input.dataset.path, "The histograms, one a row").required().shown_as("FILE");
  declare_reading(options, input);
}

void declare_reading(const OptionSet& options, InputSettings& input) {
  const OptionSet section = options.section("Input");
  declare_file_options(section, "--", input.dataset);
  section
      .add("--keep-bins", input.dataset.keep_bins,
           "Keep only bins whose name or description has this regular expression")
      .shown_as("PATTERN");
  section.add("--drop-bins", input.dataset.drop_bins, "Leave out such bins").shown_as("PATTERN");
  section.flag("--as-is", input.dataset.as_is, "Apply nothing that aitch knows of other tools' layouts");
  section.flag("--as-counts", input.dataset.as_counts, "Take the values as they are, though they look like logarithms");
  section.flag("--align-bins", input.dataset.align_bins,
               "Match the bins of queries, a model or several inputs by name");
  section.add("--empty-rows", input.empty_rows, "What to do with rows of all zeros").one_of({"skip", "error"});
}

void declare_queries(const OptionSet& options, InputSettings& queries) {
  const OptionSet section = options.section("Queries");
  section.add("--queries", queries.dataset.path, "Other histograms, with the bins of DATA").shown_as("FILE");
  declare_file_options(section, "--query-", queries.dataset);
}

void declare_metric(const OptionSet& options, MetricSettings& metric) {
  const OptionSet section = options.section("Metric");
  section.add("-m,--model", metric.model, "A model from aitch learn").shown_as("FILE");
  section.add("--metric", metric.name, "A fixed metric").one_of(fixed_metric_names());
  section.add("--pseudocount", metric.pseudocount, "For ilr: 1 for whole counts, else half the smallest value");
  section.add("--components", metric.components, "Denoise the mapped rows to this many dimensions");
}

void declare_learning(const OptionSet& options, LearnSettings& learn) {
  const OptionSet section = options.section("Learning");
  section.add("--method", learn.method, "How to learn").one_of(learning_methods);
  section
      .add("--select", learn.select,
           "What judges the candidates; by default agreement for auto, davies-bouldin for le-cuturi and pfim, and none "
           "for lebanon")
      .one_of(selection_criteria);
  section.add("--select-clusters", learn.select_clusters, "K of the clusters that the Davies-Bouldin index judges");
  section.add("--grid", learn.grid, "Settings that le-cuturi and pfim try: 1, 9 or the paper's 108")
      .one_of(paper_grids);
  section.add("--steps", learn.steps,
              "Gradient steps of the fit; by default 60, 15 in an atlas, and up to 1500 for le-cuturi and pfim");
  section.add("--batch", learn.batch, "Rows in a mini-batch; by default 512, or 32 for le-cuturi and pfim");
}

void declare_search(const OptionSet& options, SearchSettings& search) {
  const OptionSet section = options.section("Neighbours");
  section.add("-k,--neighbors", search.k, "How many for each row");
  section.add("--recall", search.recall, "The share of the true neighbours to find");
  section.add("--search", search.search, "By default, the one with the least work").one_of(search_methods);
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
      .one_of(cluster_algorithms);
  section.add("--restarts", cluster.restarts, "Keep the best of this many searches");
}

}  // namespace aitch
