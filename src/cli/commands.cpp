#include "api/jobs.hpp"
#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {
namespace {

void declare_output(const OptionSet& options, std::string& path, const char* help, const char* kind = "FILE") {
  options.add("-o,--output", path, help).required().shown_as(kind);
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

void declare(const OptionSet& options, AtlasRequest& request) {
  declare_input(options, request.input);
  declare_output(options, request.output, "The folder for the results", "DIR");
  const OptionSet input = options.section("Input");
  input
      .add("--metadata", request.input.dataset.metadata_file,
           "A table of what you know of the rows, to show in the report")
      .shown_as("FILE");
  declare_show(input, request.show);
  input
      .add("--min-total", request.min_total,
           "Leave out rows with fewer counts, in place of aitch's own rule; 0 keeps all")
      .shown_as("N");
  const OptionSet section = options.section("Clusters");
  section.add("--clusters", request.atlas.clusters, "How many; by default aitch chooses").shown_as("K");
  section.add("--resolution", request.atlas.resolution, "When aitch chooses: higher gives more clusters");
  declare_search(options, request.atlas.search);
  declare_metric(options, request.metric);
  declare_learning(options, request.learn);
}

void declare(const OptionSet& options, RunRequest& request) {
  declare_input(options, request.input);
  declare_output(options, request.output, "The folder for the results", "DIR");
  declare_metric(options, request.metric);
  declare_learning(options, request.learn);
  declare_search(options, request.search);
  declare_clusters(options, request.cluster, request.clusters_given);
  declare_queries(options, request.queries);
}

void declare(const OptionSet& options, LearnRequest& request) {
  declare_input(options, request.input);
  declare_output(options, request.output, "The model to write");
  declare_learning(options, request.learn);
}

void declare(const OptionSet& options, IndexRequest& request) {
  declare_input(options, request.input);
  declare_output(options, request.output, "The index to write");
  declare_metric(options, request.metric);
  const OptionSet section = options.section("Neighbours");
  section.add("-k,--neighbors", request.search.k, "How many a query usually wants");
  section.add("--recall", request.search.recall, "The share of those to find");
  section.add("--search", request.search.search, "By default, the one with the least work")
      .one_of({"auto", "exact", "cells", "centroids"});
}

void declare(const OptionSet& options, QueryRequest& request) {
  options.add("SAVED", request.saved, "A file from aitch index, or an atlas's folder").required().shown_as("PATH");
  options.add("QUERIES", request.queries.dataset.path, "The new histograms, one a row").required().shown_as("FILE");
  declare_output(options, request.output, "Where to write the answers");
  options.add("-k,--neighbors", request.k, "How many for each query; by default as it was saved");
  options.add("--unknown-above", request.unknown_above, "Give no label to a query with more novelty than this")
      .shown_as("SHARE");
  declare_reading(options, request.queries);
}

void declare(const OptionSet& options, KnnRequest& request) {
  declare_input(options, request.input);
  declare_output(options, request.output, "Where to write the neighbours");
  declare_metric(options, request.metric);
  declare_search(options, request.search);
  options.section("Neighbours")
      .add("--within", request.within, "List all pairs this near, and their groups, in place of -k")
      .shown_as("ANGLE");
  declare_queries(options, request.queries);
}

void declare(const OptionSet& options, ClusterRequest& request) {
  declare_input(options, request.input);
  declare_output(options, request.output, "Where to write the clusters");
  declare_metric(options, request.metric);
  declare_clusters(options, request.cluster, request.clusters_given);
  options.section("Clusters")
      .add("--medoids", request.medoids, "Assign the rows to the medoids of this earlier result")
      .shown_as("FILE");
}

void declare(const OptionSet& options, TransformRequest& request) {
  declare_output(options, request.output, "The mapped rows");
  declare_input(options, request.input);
  declare_metric(options, request.metric);
}

void declare(const OptionSet& options, CompareRequest& request) {
  declare_input(options, request.input);
  declare_output(options, request.output, "The folder for the summary and the report", "DIR");
  const OptionSet section = options.section("Comparison");
  section.add("-m,--model", request.models, "A model to compare, once for each; with none, one is learned")
      .shown_as("FILE");
  section
      .add("--metric", request.fixed_metrics, "A fixed metric to compare beside fisher, once for each; by default all")
      .one_of(fixed_metric_names());
  section.add("--components", request.components, "Dimensions of the denoised rows (64, or all that the data spans)");
  section.add("--sample", request.sample, "Rows to compare on; by default as many as take tens of seconds, up to 5000")
      .shown_as("ROWS");
}

void declare(const OptionSet& options, ClassifyRequest& request) {
  declare_input(options, request.input);
  declare_output(options, request.output, "Where to write the predictions");
  declare_metric(options, request.metric);
  const OptionSet section = options.section("Classifier");
  section.add("--classifier", request.classifier, "By default, geodesic").one_of(classifier_kinds);
  section.add("--holdout", request.holdout, "Keep this share of DATA from training, and score on it").shown_as("SHARE");
  section.add("--save", request.save, "Also write the trained classifier").shown_as("FILE");
  section.add("--trained", request.trained, "Classify DATA with this saved classifier").shown_as("FILE");
  section.add("--penalty", request.training.penalty, "On the squared weights; by default chosen on validation rows");
  section.add("--diffusion-time", request.training.diffusion_time, "diffusion: likewise").shown_as("T");
  section.add("--landmarks", request.training.landmarks,
              "diffusion: use all rows up to this many (16384), and past it this many (2048)");
  section.add("-k,--neighbors", request.k, "knn: how many vote (7)");
  section.add("--recall", request.recall, "knn: the share of the true neighbours to find (0.95)");
  declare_embedding(options, request.embed);
  declare_queries(options, request.queries);
}

void declare(const OptionSet& options, KernelRequest& request) {
  declare_input(options, request.input);
  declare_output(options, request.output, "Where to write the matrix");
  options
      .add("--diffusion-time", request.diffusion_time,
           "Write exp(-angle^2 / T), or the heat kernel of --embed, in place of the distance")
      .shown_as("T");
  options.flag("--rarefy", request.rarefy, "Thin all rows to one depth first, as a test between groups needs");
  options.add("--min-total", request.min_total, "With --rarefy: leave out rows with fewer counts").shown_as("N");
  declare_metric(options, request.metric);
  declare_embedding(options, request.embed);
  declare_queries(options, request.queries);
}

void declare(const OptionSet& options, ConvertRequest& request) {
  options.add("DATA", request.paths, "The files to join, in order").required().shown_as("FILE");
  declare_output(options, request.output, "The corpus to write");
  const OptionSet section = options.section("Filters, in the order applied");
  section.flag("--expm1", request.filters.expm1, "Undo log(1 + x)");
  section.add("--min-total", request.filters.min_total, "Drop rows that sum to less");
  section.add("--min-rows-per-bin", request.filters.min_rows_per_bin, "Drop bins that fewer rows use");
  declare_reading(options, request.input);
}

void declare(const OptionSet& options, SynthRequest& request) {
  declare_output(options, request.output, "The corpus to write");
  options.add("--rows", request.synth.rows, "Histograms").required();
  options.add("--bins", request.synth.bins, "Bins in each").required();
  options.add("--classes", request.synth.classes, "Classes, of equal chance");
  options.add("--depth", request.synth.depth, "The expected total of a row");
}

void declare(const OptionSet& options, ExportRequest& request) {
  options
      .add("RESULT", request.result,
           "An atlas's folder, or a file of neighbours, clusters, a model, predictions or a matrix")
      .required()
      .shown_as("PATH");
  declare_output(options, request.output,
                 "A table, with tabs if it ends in .tsv, .tab or .txt; or, for an atlas, an .h5ad");
  options.flag("--markers", request.markers, "List an atlas's markers in place of its rows");
  options.flag("--qiime", request.qiime, "For QIIME 2: an atlas as sample metadata, or a matrix as a distance matrix");
  options.add("--into", request.into, "Add the atlas to a copy of this AnnData file").shown_as("FILE");
}

void declare(const OptionSet& options, ReportRequest& request) {
  options.add("DIR", request.folder, "The folder of a finished atlas, run or comparison").required();
  declare_show(options, request.show);
}

void declare(const OptionSet& options, InfoRequest& request) {
  declare_input(options, request.input);
  const OptionSet section = options.section("Memory estimate");
  section.add("-k,--neighbors", request.k, "Neighbours for each row");
  section.add("--clusters", request.clusters, "The most clusters (the number of classes, or 30)");
}

template <class Request>
Command command(const char* name, const char* purpose) {
  const auto request = std::make_shared<Request>();
  return {name, purpose, [request](const OptionSet& options) { declare(options, *request); },
          [request](Job& job) { perform(job, *request); }};
}

}  // namespace

std::vector<Command> all_commands() {
  return {
      command<AtlasRequest>("atlas", "The main job: neighbours, clusters with their markers, and a map"),
      command<RunRequest>("run", "The paper's pipeline: learn a metric, then neighbours and clusters by its angles"),
      command<LearnRequest>("learn", "Learn a metric without labels"),
      command<KnnRequest>("knn", "Find the nearest neighbours of every row, or of queries"),
      command<IndexRequest>("index", "Save a search of the rows, for later queries"),
      command<QueryRequest>("query", "Give new rows their neighbours, label and novelty from an index or an atlas"),
      command<ClusterRequest>("cluster", "Find K-medoids clusters, or assign rows to earlier medoids"),
      command<TransformRequest>("transform", "Map rows to unit vectors, whose angles are the metric"),
      command<CompareRequest>("compare", "Score learned and fixed metrics side by side"),
      command<ClassifyRequest>("classify", "Train a classifier on labelled rows, or apply a saved one"),
      command<KernelRequest>("kernel", "Write the distance matrix, or the diffusion kernel"),
      command<ConvertRequest>("convert", "Join and filter files of any format into one HDF5 corpus"),
      command<SynthRequest>("synth", "Generate a corpus of any size, with classes"),
      command<ExportRequest>("export", "Write a result for other tools: a table, AnnData, or QIIME 2's formats"),
      command<ReportRequest>("report", "Write a folder's report.html and pictures again"),
      command<InfoRequest>("info", "Show how a data file is read, or what a result or its folder holds")};
}

}  // namespace aitch
