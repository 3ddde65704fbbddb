#include "cli/command.hpp"
#include "cli/shared_options.hpp"

namespace aitch {

Perform report_command(const OptionSet& options, Output& output) {
  const auto show = std::make_shared<std::vector<std::string>>();
  options.add("DIR", output.path, "The folder of a finished atlas, run or comparison").required();
  declare_show(options, *show);
  return [show](const Call& call) {
    call.session.report(call.session.open<Result>(call.output.path), *show, call.output);
    call.say("Wrote " + report_in(call.output));
  };
}

}  // namespace aitch
