#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform index_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, MetricOptions, SearchSettings>>();
  auto& [rows, metric, settings] = *given;
  declare_input(options, rows);
  declare_output(options, output, "The index to write");
  declare_metric(options, metric);
  const OptionSet section = options.section("Neighbours");
  section.add("-k,--neighbors", settings.k, "How many a query usually wants");
  section.add("--recall", settings.recall, "The share of those to find");
  section.add("--search", settings.search, "By default, the one with the least work")
      .one_of({"auto", "exact", "cells", "centroids"});
  return [given](const Call& call) {
    auto& [rows, metric, settings] = *given;
    call.session.saved_index(rows, metric.open(call.session), settings, call.output);
    call.say("Ask it with: aitch query " + call.output.path + " QUERIES -o answers.h5");
  };
}

}  // namespace aitch
