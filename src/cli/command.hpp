#pragma once

#include <functional>
#include <string>
#include <vector>

#include "aitch/aitch.hpp"
#include "cli/options.hpp"

namespace aitch {

/// What a command has to work with.
struct Call {
  Session& session;
  const Output& output;
  std::function<void(const std::string&)> say;  // a line of the summary
};

using Perform = std::function<void(const Call&)>;

/// A command declares its options, -o among them, and gives what to do once the parser has filled them.
struct Command {
  const char* name;
  const char* purpose;
  Perform (*declare)(const OptionSet& options, Output& output);
  const char* usual = nullptr;  // the options that --help explains, with a space round each; or else all
};

Perform atlas_command(const OptionSet& options, Output& output);
Perform contrast_command(const OptionSet& options, Output& output);
Perform run_command(const OptionSet& options, Output& output);
Perform learn_command(const OptionSet& options, Output& output);
Perform knn_command(const OptionSet& options, Output& output);
Perform index_command(const OptionSet& options, Output& output);
Perform query_command(const OptionSet& options, Output& output);
Perform cluster_command(const OptionSet& options, Output& output);
Perform transform_command(const OptionSet& options, Output& output);
Perform compare_command(const OptionSet& options, Output& output);
Perform classify_command(const OptionSet& options, Output& output);
Perform kernel_command(const OptionSet& options, Output& output);
Perform convert_command(const OptionSet& options, Output& output);
Perform synth_command(const OptionSet& options, Output& output);
Perform export_command(const OptionSet& options, Output& output);
Perform report_command(const OptionSet& options, Output& output);
Perform info_command(const OptionSet& options, Output& output);

/// What a command line asks for.
struct CommandLine {
  SessionSettings settings;
  Output output;
  bool quiet = false;
  Perform perform;                 // empty for --help and --version
  std::string text;                // which those print
  std::vector<std::string> flags;  // the long names of all options, without their dashes
};

/// Throws Error.
CommandLine parse_command_line(int argc, char** argv);

}  // namespace aitch
