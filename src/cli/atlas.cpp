#include <fmt/core.h>
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstring>

#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

namespace {

/// As a shell would need it.
std::string quoted_path(const std::string& path) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr("_-./", c) != nullptr; };
  return std::ranges::all_of(path, is_plain) ? path : "'" + boost::replace_all_copy(path, "'", R"('\'')") + "'";
}

}  // namespace

Perform atlas_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, MetricOptions, AtlasSettings>>();
  auto& [rows, metric, settings] = *given;
  declare_study(options, rows, "DATA", "The histograms, one a row; several files are one table");
  declare_output(options, output, "The folder for the results", "DIR");
  options
      .add("--batch-key", settings.batch_key,
           "Columns whose effect is taken out, such as the donor, or source for the files")
      .shown_as("A,B");
  const OptionSet input = options.section("Input");
  declare_show(input, settings.show);
  input.add("--show-bins", settings.show_bins, "Bins that the report must be able to colour the map by")
      .shown_as("A,B");
  input.flag("--excerpts", settings.excerpts, "Put the first words of raw texts into the report");
  declare_min_total(input, settings.min_total);
  const OptionSet section = options.section("Clusters");
  section.add("--clusters", settings.clusters, "How many; by default aitch chooses").shown_as("K");
  section.add("--resolution", settings.resolution, "When aitch chooses: higher gives more clusters");
  declare_search(options, settings.search);
  options.section("Neighbours")
      .add("--vectors", settings.vectors, "Compare whole rows, or short vectors; by default a trial decides")
      .one_of({"auto", "whole", "short"});
  declare_angular_metric(options, metric);
  options.section("Metric").add("--components", metric.settings.components,
                                "Denoise the mapped rows to this many dimensions");
  options.section("Metric").add("--pseudocount", metric.settings.pseudocount,
                                "As in the other commands; no angle takes one");
  declare_learning(options, settings.learn);
  return [given](const Call& call) {
    auto& [rows, metric, settings] = *given;
    settings.metric = metric.open(call.session);
    const Atlas atlas = call.session.atlas(rows, settings, call.output);
    call.say(fmt::format("\nDone in {:.1f} s. Next:", seconds_of(atlas)));
    call.say(fmt::format("  See the map and the markers:  open {} in a browser", report_in(call.output)));
    call.say(fmt::format("  Take the results with you:    aitch export {} -o clusters.csv (or -o atlas.h5ad)",
                         quoted_path(call.output.path)));
    call.say("  Get more or fewer clusters:   repeat this command with `clusters` K `force`");
  };
}

}  // namespace aitch
