#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform transform_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, MetricOptions>>();
  auto& [rows, metric] = *given;
  declare_output(options, output, "The mapped rows");
  declare_input(options, rows);
  declare_metric(options, metric);
  return [given](const Call& call) {
    auto& [rows, metric] = *given;
    call.session.transform(rows, metric.open(call.session), call.output);
  };
}

}  // namespace aitch
