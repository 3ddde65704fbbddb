#pragma once

#include "aitch/settings.hpp"
#include "api/metric_choice.hpp"
#include "cli/options.hpp"

/// The groups of options that several commands have.
namespace aitch {

/// DATA, and the options that say how to read it.
void declare_input(const OptionSet& options, InputSettings& input);
/// The same without DATA.
void declare_reading(const OptionSet& options, InputSettings& input);
/// --queries, and its --query-* options.
void declare_queries(const OptionSet& options, InputSettings& queries);
void declare_metric(const OptionSet& options, MetricSettings& metric);
void declare_learning(const OptionSet& options, LearnSettings& learn);
void declare_search(const OptionSet& options, SearchSettings& search);
void declare_clusters(const OptionSet& options, ClusterSettings& cluster, bool& given);

}  // namespace aitch
