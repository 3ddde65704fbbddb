#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform knn_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, MetricOptions, KnnSettings>>();
  auto& [rows, metric, settings] = *given;
  declare_input(options, rows);
  declare_output(options, output, "Where to write the neighbours");
  declare_metric(options, metric);
  declare_search(options, settings.search);
  options.section("Neighbours")
      .add("--within", settings.within, "List all pairs this near, and their groups, in place of -k")
      .shown_as("ANGLE");
  declare_queries(options, settings.queries);
  return [given](const Call& call) {
    auto& [rows, metric, settings] = *given;
    settings.metric = metric.open(call.session);
    call.session.knn(rows, settings, call.output);
  };
}

}  // namespace aitch
