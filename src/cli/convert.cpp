#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform convert_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, ConvertSettings>>();
  auto& [rows, settings] = *given;
  options.add("DATA", rows.paths, "The files to join, in order").required().shown_as("FILE");
  declare_output(options, output, "The corpus to write");
  const OptionSet section = options.section("Filters, in the order applied");
  section.flag("--expm1", settings.expm1, "Undo log(1 + x)");
  section.add("--min-total", settings.min_total, "Drop rows that sum to less");
  section.add("--min-rows-per-bin", settings.min_rows_per_bin, "Drop bins that fewer rows use");
  declare_reading(options, rows);
  return [given](const Call& call) {
    auto& [rows, settings] = *given;
    call.session.convert(rows, settings, call.output);
  };
}

}  // namespace aitch
