#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform compare_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, std::vector<std::string>, CompareSettings>>();
  auto& [rows, models, settings] = *given;
  declare_input(options, rows);
  declare_output(options, output, "The folder for the summary and the report", "DIR");
  const OptionSet section = options.section("Comparison");
  section.add("-m,--model", models, "A model to compare, once for each; with none, one is learned").shown_as("FILE");
  section.add("--metric", settings.metrics, "A fixed metric to compare beside fisher, once for each; by default all")
      .one_of(choices_of("metric"));
  section.add("--components", settings.components, "Dimensions of the denoised rows (64, or all that the data spans)");
  section.add("--sample", settings.sample, "Rows to compare on; by default as many as take tens of seconds, up to 5000")
      .shown_as("ROWS");
  return [given](const Call& call) {
    auto& [rows, models, settings] = *given;
    for (const std::string& path : models) settings.models.push_back(call.session.open<Result>(path));
    const Result comparison = call.session.compare(rows, settings, call.output);
    call.say(fmt::format("Done in {:.1f} s; open {}", seconds_of(comparison), report_in(call.output)));
  };
}

}  // namespace aitch
