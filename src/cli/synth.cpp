#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform synth_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<SynthSettings>>();
  auto& [settings] = *given;
  declare_output(options, output, "The corpus to write");
  options.add("--rows", settings.rows, "Histograms").required();
  options.add("--bins", settings.bins, "Bins in each").required();
  options.add("--classes", settings.classes, "Classes, of equal chance");
  options.add("--depth", settings.depth, "The expected total of a row");
  return [given](const Call& call) {
    auto& [settings] = *given;
    call.session.synth(settings, call.output);
  };
}

}  // namespace aitch
