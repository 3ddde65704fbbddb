#pragma once

#include "aitch/aitch.hpp"
#include "aitch/front_end.hpp"
#include "cli/options.hpp"

/// What several commands have in common.
namespace aitch {

struct MetricOptions {
  MetricSettings settings;
  std::string model;  // a file

  MetricSettings open(Session& session) const;
};

/// The options that every command takes.
void declare_general(const OptionSet& options, SessionSettings& settings, Output& output);
void declare_output(const OptionSet& options, Output& output, const char* help, const char* kind = "FILE");
OptionSet::Option declare_file(const OptionSet& options, const char* name, Histograms& rows, const char* help);
/// DATA, and the options that say how to read it.
void declare_input(const OptionSet& options, Histograms& rows);
/// The same for several files, or a sample sheet.
void declare_study(const OptionSet& options, Histograms& rows, const char* name, const char* help);
/// The same without DATA.
void declare_reading(const OptionSet& options, Histograms& rows);
/// --queries, and its --query-* options.
void declare_queries(const OptionSet& options, Histograms& queries);
void declare_show(const OptionSet& options, std::vector<std::string>& columns);
void declare_metric(const OptionSet& options, MetricOptions& metric);
/// Only the metrics that are angles.
void declare_angular_metric(const OptionSet& options, MetricOptions& metric);
void declare_min_total(const OptionSet& options, std::optional<double>& min_total);
void declare_embedding(const OptionSet& options, EmbedSettings& embed);
void declare_learning(const OptionSet& options, LearnSettings& learn);
void declare_search(const OptionSet& options, SearchSettings& search);
void declare_clusters(const OptionSet& options, ClusterSettings& cluster, bool& given);

/// How long the job took that made a folder.
double seconds_of(const Result& result);
std::string report_in(const Output& folder);

}  // namespace aitch
