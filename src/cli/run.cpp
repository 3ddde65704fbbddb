#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform run_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, MetricOptions, RunSettings>>();
  auto& [rows, metric, settings] = *given;
  declare_input(options, rows);
  declare_output(options, output, "The folder for the results", "DIR");
  declare_metric(options, metric);
  declare_learning(options, settings.learn);
  declare_search(options, settings.search);
  declare_clusters(options, settings.cluster, settings.clusters_given);
  declare_queries(options, settings.queries);
  return [given](const Call& call) {
    auto& [rows, metric, settings] = *given;
    settings.metric = metric.open(call.session);
    const Result run = call.session.run(rows, settings, call.output);
    call.say(
        fmt::format("Done in {:.1f} s; the results are in {}: open report.html", seconds_of(run), call.output.path));
  };
}

}  // namespace aitch
