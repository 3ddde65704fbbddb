#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/job.hpp"
#include "cli/options.hpp"

namespace aitch {

/// One subcommand. Its members hold its options.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(const OptionSet& options) = 0;
  /// Collective.
  virtual void run(Job& job) = 0;
};

struct CommandEntry {
  int place;  // in --help
  std::string name;
  std::string purpose;
  std::shared_ptr<Command> command;
};

std::vector<CommandEntry>& registered_commands();

/// A command's file defines one of these at namespace scope, which adds the command to the program.
template <class Derived>
struct Registration {
  Registration(int place, const char* name, const char* purpose) {
    registered_commands().push_back({place, name, purpose, std::make_shared<Derived>()});
  }
};

/// Fills `common` and the chosen command's options. Returns null, with `text` to print, for --help and --version.
/// Throws InputError.
Command* parse_command_line(int argc, char** argv, CommonOptions& common, std::string& text);

}  // namespace aitch
