#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "aitch/result.hpp"
#include "aitch/table.hpp"

#pragma GCC visibility push(default)

/// The options of the program, under the same names. validate() throws Error, naming the setting in
/// backquotes; every function that takes settings calls it.
namespace aitch {

/// A fixed metric or a model. Where a call can learn a metric, it does so if neither is given.
struct MetricSettings {
  std::string name;             // such as fisher
  std::optional<Result> model;  // a Model, or any result that was made under one
  std::optional<double> pseudocount;
  std::optional<std::int64_t> components;

  bool given() const { return model || !name.empty(); }
  void validate() const;
};

struct LearnSettings {
  std::string method = "auto";  // or le-cuturi, pfim, lebanon
  std::string select;           // agreement, davies-bouldin, labels or none; empty for the method's own way
  std::int64_t select_clusters = 10;
  std::string grid = "short";  // for le-cuturi and pfim: or one, full
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> batch;

  void validate() const;
};

struct SearchSettings {
  std::size_t k = 10;
  double recall = 0.95;         // the share of the true neighbours to find
  std::string search = "auto";  // or exact, cells, centroids, lsh, charikar

  // For experts; the search chooses what is not given.
  std::optional<std::int64_t> cells;
  std::optional<std::int64_t> bits;
  std::optional<std::int64_t> tables;
  std::optional<std::int64_t> probes;
  std::optional<std::int64_t> shortlist;
  std::optional<std::int64_t> sketch;
  std::optional<double> epsilon;

  void validate() const;
};

inline constexpr std::size_t max_clusters = 4096;

struct ClusterSettings {
  std::size_t clusters = 10;
  std::optional<std::size_t> most_clusters;  // if given, K is chosen from `clusters` to this by medoid silhouette
  std::string algorithm = "swap";            // or alternate
  std::size_t restarts = 1;

  void validate() const;
};

struct NormalsSettings {
  std::int64_t truncation = 64;  // the most components of the mixture
  std::int64_t sweeps = 1024;    // of the sampler, half of them to warm up
  bool standardize = false;      // give every column the same spread first

  void validate() const;
};

struct AtlasSettings {
  std::optional<std::int64_t> clusters;  // by default aitch chooses
  double resolution = 0.5;               // when aitch chooses, a higher value gives more clusters
  std::optional<double> min_total;       // leave out rows with fewer counts, in place of aitch's own rule
  std::vector<std::string> show;         // the data's own columns whose values the report may hold, or "all"
  SearchSettings search{.k = 15};
  MetricSettings metric;
  LearnSettings learn;
  std::string batch_key;  // columns whose effect is taken out of neighbours, clusters and map, with commas between
  bool excerpts = false;  // whether the report may hold the first words of raw texts
  std::vector<std::string> show_bins;  // that the report must be able to colour the map by
  std::string vectors = "auto";        // or "whole" or "short": what stands for a row in the search

  void validate() const;
};

/// Columns are named as in the data or its metadata, and lists have commas.
struct ContrastSettings {
  std::string by;      // what is tested: categories, or a number
  std::string levels;  // the categories to compare, in order; changes are the later over the first
  std::string unit;    // whose values are independent, such as the donor; by default each row, or each file of cells
  std::string within;  // pairs or blocks, within each of which the levels are compared
  std::string adjust;  // other columns, whose effect is taken off first
  std::string groups;  // cell types, which are then tested each by itself, and by their shares
  std::optional<Result> atlas;  // whose clusters are the groups
  std::int64_t permutations = 999;
  double fdr = 0.05;                // the false discovery rate up to which the report calls a change a finding
  std::optional<double> min_total;  // as in an atlas
  MetricSettings metric;
};

struct QuerySettings {
  std::optional<std::int64_t> k;  // by default as it was saved
  double unknown_above = 0.99;    // give no label to a query with more novelty
  std::string batch_key;          // the queries' columns that name their batches, whose effects are then fitted
  bool independent = false;       // fit no batch's effect, even if the atlas was corrected
};

struct KnnSettings {
  MetricSettings metric;
  SearchSettings search;
  std::optional<double> within;  // for all pairs up to this distance, in place of k for each row
  Histograms queries;
};

struct RunSettings {
  MetricSettings metric;
  LearnSettings learn;
  SearchSettings search;
  ClusterSettings cluster;
  bool clusters_given = false;  // or else K follows from the classes, or from the silhouette
  Histograms queries;
};

struct CompareSettings {
  std::vector<Result> models;        // with none, one is learned
  std::vector<std::string> metrics;  // fixed ones, beside fisher; by default all
  std::optional<std::int64_t> components, sample;
};

/// For ordinary points, in place of histograms.
struct EmbedSettings {
  std::string kind;  // normals, or empty for histograms
  bool standardize = false;
  std::optional<std::int64_t> truncation, sweeps;
};

struct ClassifySettings {
  MetricSettings metric;
  EmbedSettings embed;
  std::string classifier;  // knn, geodesic, boost or diffusion; empty for the usual one
  std::optional<double> holdout;
  std::optional<double> penalty, diffusion_time;  // chosen on validation rows unless given
  std::optional<std::int64_t> landmarks;
  std::optional<std::int64_t> k;  // of knn, as is the recall
  std::optional<double> recall;
  Histograms queries;
  std::optional<Result> trained;  // a Classifier to apply, in place of all the above
};

struct KernelSettings {
  MetricSettings metric;
  EmbedSettings embed;
  std::optional<double> diffusion_time;
  bool rarefy = false;
  std::optional<double> min_total;
  Histograms queries;
};

struct ConvertSettings {
  bool expm1 = false;
  double min_total = 0;
  std::int64_t min_rows_per_bin = 0;
};

struct SynthSettings {
  std::int64_t rows = 0;
  std::int64_t bins = 0;
  std::int64_t classes = 20;
  double depth = 5000;  // the expected total of a row
};

struct ExportSettings {
  bool markers = false, qiime = false;
  std::string into;       // an AnnData file, of which the output is a copy with the atlas added
  bool siblings = false;  // the markers of every cluster of the tree, against its siblings
};

struct InfoSettings {
  std::int64_t k = 10;
  std::optional<std::int64_t> clusters;
};

/// Where a call keeps its result. With no path it writes no file, and the result is in memory. With one, the call
/// behaves as the program does: it streams the result there, keeps what an earlier call has finished, and resumes.
struct Output {
  std::string path;  // a folder for an atlas, a run or a comparison; else a file
  bool force = false;
  std::string checkpoint;          // a folder; an atlas and a run have one inside their own
  double checkpoint_every = 600;   // seconds
  std::string save;                // for classify: a file for the classifier
  std::vector<std::string> spare;  // files that are never to be replaced, beside the call's own inputs
};

}  // namespace aitch

#pragma GCC visibility pop
