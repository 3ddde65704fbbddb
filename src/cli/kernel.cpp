#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform kernel_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, MetricOptions, KernelSettings>>();
  auto& [rows, metric, settings] = *given;
  declare_input(options, rows);
  declare_output(options, output, "Where to write the matrix");
  options
      .add("--diffusion-time", settings.diffusion_time,
           "Write exp(-angle^2 / T), or the heat kernel of --embed, in place of the distance")
      .shown_as("T");
  options.flag("--rarefy", settings.rarefy, "Thin all rows to one depth first, as a test between groups needs");
  options.add("--min-total", settings.min_total, "With --rarefy: leave out rows with fewer counts").shown_as("N");
  declare_metric(options, metric);
  declare_embedding(options, settings.embed);
  declare_queries(options, settings.queries);
  return [given](const Call& call) {
    auto& [rows, metric, settings] = *given;
    settings.metric = metric.open(call.session);
    call.session.kernel(rows, settings, call.output);
  };
}

}  // namespace aitch
