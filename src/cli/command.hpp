#pragma once

#include <functional>
#include <string>
#include <vector>

#include "api/job.hpp"
#include "cli/options.hpp"

namespace aitch {

/// One subcommand. Its two functions share a request, which the first has the parser fill.
struct Command {
  std::string name;
  std::string purpose;
  std::function<void(const OptionSet&)> declare;
  std::function<void(Job&)> perform;  // collective
};

/// In the order of --help.
std::vector<Command> all_commands();

/// The options that every command takes.
void declare_general(const OptionSet& options, JobSettings& settings);

/// What a command line asks for.
struct Invocation {
  JobSettings settings;
  bool quiet = false;
  std::function<void(Job&)> perform;  // empty for --help and --version
  std::string text;                   // which those print
  std::vector<std::string> flags;     // the long names of all options, without their dashes
};

/// Throws InputError.
Invocation parse_command_line(int argc, char** argv);

}  // namespace aitch
