#pragma once

#include "api/mapping.hpp"
#include "stages/atlas/settings.hpp"
#include "stages/classify/classify.hpp"
#include "synth/synthetic_source.hpp"

/// The whole jobs, from files to files: one request for each command. Every perform() is collective, and checks what it
/// can before the long work.
namespace aitch {

struct RunRequest {
  InputSettings input, queries;
  MetricSettings metric;
  LearnSettings learn;
  SearchSettings search;
  ClusterSettings cluster;
  bool clusters_given = false;  // or else K follows from the classes, or from the silhouette
  std::string output;
};

struct AtlasRequest {
  InputSettings input;
  MetricSettings metric;
  LearnSettings learn;
  AtlasSettings atlas;
  std::optional<double> min_total;
  std::vector<std::string> show;
  std::string output;
};

struct LearnRequest {
  InputSettings input;
  LearnSettings learn;
  std::string output;
};

struct IndexRequest {
  InputSettings input;
  MetricSettings metric;
  SearchSettings search;
  std::string output;
};

struct QueryRequest {
  std::string saved;  // an index, or an atlas's folder
  InputSettings queries;
  std::optional<int64_t> k;
  double unknown_above = 0.99;
  std::string output;
};

struct KnnRequest {
  InputSettings input, queries;
  MetricSettings metric;
  SearchSettings search;
  std::optional<double> within;  // for all pairs up to this distance, in place of k for each row
  std::string output;
};

struct ClusterRequest {
  InputSettings input;
  MetricSettings metric;
  ClusterSettings cluster;
  bool clusters_given = false;
  std::string medoids;  // an earlier result, to whose medoids the rows are assigned
  std::string output;
};

struct TransformRequest {
  InputSettings input;
  MetricSettings metric;
  std::string output;
};

struct CompareRequest {
  InputSettings input;
  std::vector<std::string> models, fixed_metrics;
  std::optional<int64_t> components, sample;
  std::string output;
};

struct ClassifyRequest {
  InputSettings input, queries;
  MetricSettings metric;
  EmbedSettings embed;
  std::string classifier;  // empty for geodesic, or for a saved one
  TrainingSettings training;
  std::optional<double> holdout, recall;
  std::optional<int64_t> k;
  std::string save, trained, output;
};
inline const std::vector<std::string> classifier_kinds{"knn", "geodesic", "boost", "diffusion"};

struct KernelRequest {
  InputSettings input, queries;
  MetricSettings metric;
  EmbedSettings embed;
  std::optional<double> diffusion_time;
  bool rarefy = false;
  std::optional<double> min_total;
  std::string output;
};

struct Filters {
  bool expm1 = false;
  double min_total = 0;
  int64_t min_rows_per_bin = 0;
};

struct ConvertRequest {
  std::vector<std::string> paths;
  InputSettings input;  // how to read each of them
  Filters filters;
  std::string output;
};

struct SynthRequest {
  SynthSettings synth;
  std::string output;
};

struct ExportRequest {
  std::string result, output;
  bool markers = false, qiime = false;
  std::string into;  // an AnnData file, of which the output is a copy with the atlas added
};

struct ReportRequest {
  std::string folder;
  std::vector<std::string> show;
};

struct InfoRequest {
  InputSettings input;
  int64_t k = 10;
  std::optional<int64_t> clusters;
};

void perform(Job& job, const AtlasRequest& request);
void perform(Job& job, const RunRequest& request);
void perform(Job& job, const LearnRequest& request);
void perform(Job& job, const IndexRequest& request);
void perform(Job& job, const QueryRequest& request);
void perform(Job& job, const KnnRequest& request);
void perform(Job& job, const ClusterRequest& request);
void perform(Job& job, const TransformRequest& request);
void perform(Job& job, const CompareRequest& request);
void perform(Job& job, const ClassifyRequest& request);
void perform(Job& job, const KernelRequest& request);
void perform(Job& job, const ConvertRequest& request);
void perform(Job& job, const SynthRequest& request);
void perform(Job& job, const ExportRequest& request);
void perform(Job& job, const ReportRequest& request);
void perform(Job& job, const InfoRequest& request);

}  // namespace aitch
