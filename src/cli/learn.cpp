#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform learn_command(const OptionSet& options, Output& output) {
  const auto given = std::make_shared<std::tuple<Histograms, LearnSettings>>();
  auto& [rows, settings] = *given;
  declare_input(options, rows);
  declare_output(options, output, "The model to write");
  declare_learning(options, settings);
  return [given](const Call& call) {
    auto& [rows, settings] = *given;
    call.session.learn(rows, settings, call.output);
  };
}

}  // namespace aitch
