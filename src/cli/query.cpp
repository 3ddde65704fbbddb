#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform query_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<std::string, Histograms, QuerySettings>>();
  auto& [saved, rows, settings] = *given;
  options.add("SAVED", saved, "A file from aitch index, or an atlas's folder").required().shown_as("PATH");
  declare_file(options, "QUERIES", rows, "The new histograms, one a row").required();
  declare_output(options, output, "Where to write the answers");
  options.add("-k,--neighbors", settings.k, "How many for each query; by default as it was saved");
  options.add("--unknown-above", settings.unknown_above, "Give no label to a query with more novelty than this")
      .shown_as("SHARE");
  declare_reading(options, rows);
  return [given](const Call& call) {
    auto& [saved, rows, settings] = *given;
    call.session.query(call.session.open<SavedIndex>(saved), rows, settings, call.output);
    call.say(fmt::format("Wrote {0}; for a table, run: aitch export {0} -o answers.csv", call.output.path));
  };
}

}  // namespace aitch
