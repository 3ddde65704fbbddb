#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform query_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<std::string, Histograms, QuerySettings>>();
  auto& [saved, rows, settings] = *given;
  options.add("SAVED", saved, "A file from aitch index, or an atlas's folder").required().shown_as("PATH");
  declare_study(options, rows, "QUERIES", "The new histograms, one a row");
  declare_output(options, output, "Where to write the answers");
  options.add("-k,--neighbors", settings.k, "How many for each query; by default as it was saved");
  options.add("--unknown-above", settings.unknown_above, "Give no label to a query with more novelty than this")
      .shown_as("SHARE");
  options
      .add("--batch-key", settings.batch_key,
           "Fit the effects of the batches in these columns to the atlas; all makes the queries one batch")
      .shown_as("A,B");
  options.flag("--independent", settings.independent, "Fit none, even if the atlas was corrected");
  return [given](const Call& call) {
    auto& [saved, rows, settings] = *given;
    call.session.query(call.session.open<SavedIndex>(saved), rows, settings, call.output);
    call.say(fmt::format("Wrote {0}; for a table, run: aitch export {0} -o answers.csv", call.output.path));
  };
}

}  // namespace aitch
