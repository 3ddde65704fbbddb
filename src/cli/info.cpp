#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform info_command(const OptionSet& options, Output& /*output*/) {
  const auto given = std::make_shared<std::tuple<Histograms, InfoSettings>>();
  auto& [rows, settings] = *given;
  options.add("DATA", rows.paths, "The histograms or a result; several files are one table")
      .required()
      .shown_as("FILE");
  declare_reading(options, rows);
  const OptionSet section = options.section("Memory estimate");
  section.add("-k,--neighbors", settings.k, "Neighbours for each row");
  section.add("--clusters", settings.clusters, "The most clusters (the number of classes, or 30)");
  return [given](const Call& call) {
    auto& [rows, settings] = *given;
    call.session.info(rows, settings);
  };
}

}  // namespace aitch
