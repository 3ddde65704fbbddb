#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform cluster_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, MetricOptions, ClusterSettings, bool, std::string>>();
  auto& [rows, metric, settings, counted, medoids] = *given;
  declare_input(options, rows);
  declare_output(options, output, "Where to write the clusters");
  declare_metric(options, metric);
  declare_clusters(options, settings, counted);
  options.section("Clusters")
      .add("--medoids", medoids, "Assign the rows to the medoids of this earlier result")
      .shown_as("FILE");
  return [given](const Call& call) {
    auto& [rows, metric, settings, counted, medoids] = *given;
    if (counted != medoids.empty()) throw Error(Cause::input, "give exactly one of `clusters` and `medoids`");
    Session& session = call.session;
    counted ? session.medoids(rows, metric.open(session), settings, call.output)
            : session.assign(session.open<Medoids>(medoids), rows, metric.open(session), call.output);
  };
}

}  // namespace aitch
