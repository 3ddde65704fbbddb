#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform contrast_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, MetricOptions, std::string, ContrastSettings>>();
  auto& [rows, metric, atlas, settings] = *given;
  declare_study(options, rows, "DATA", "The histograms, one a row; several files are one table");
  declare_output(options, output, "The folder for the tables and the report", "DIR");
  const OptionSet design = options.section("Design");
  design.add("--by", settings.by, "What is tested: categories, or a number").required().shown_as("COLUMN");
  design.add("--levels", settings.levels, "The categories to compare; changes are B over A").shown_as("A,B");
  design.add("--unit", settings.unit, "Whose values are independent, such as the donor; row if every row is")
      .shown_as("COLUMN");
  design.add("--within", settings.within, "Pairs or blocks, within each of which the levels are compared")
      .shown_as("COLUMN");
  design.add("--adjust", settings.adjust, "Other columns, whose effect is taken off first").shown_as("A,B");
  design.add("--groups", settings.groups, "Cell types, to test each by itself, and their shares").shown_as("COLUMN");
  design.add("--atlas", atlas, "The same with the clusters of an atlas of these rows").shown_as("DIR");
  design.add("--permutations", settings.permutations, "For the overall test");
  design.add("--fdr", settings.fdr, "The false discovery rate up to which the report calls a change a finding");
  declare_min_total(options.section("Input"), settings.min_total);
  declare_angular_metric(options, metric);
  return [given](const Call& call) {
    auto& [rows, metric, atlas, settings] = *given;
    settings.metric = metric.open(call.session);
    if (!atlas.empty()) settings.atlas = call.session.open(atlas);
    const Contrast contrast = call.session.contrast(rows, settings, call.output);
    call.say(fmt::format("\nDone in {:.1f} s. Open {}; the tables lie beside it.", seconds_of(contrast),
                         report_in(call.output)));
  };
}

}  // namespace aitch
