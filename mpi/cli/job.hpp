#pragma once

#include <string>

#include "cli/options.hpp"
#include "core/json_fwd.hpp"
#include "io/checkpoint_store.hpp"
#include "io/identity.hpp"
#include "io/result_writer.hpp"
#include "runtime/context.hpp"

namespace aitch {

/// The options that every command takes.
struct CommonOptions {
  int64_t seed = 0;
  std::string memory;
  std::string round_size;
  std::string checkpoint;
  double checkpoint_seconds = 600;
  bool force = false;
  bool quiet = false;

  void declare(const OptionSet& options);
};

/// One run of the program: what a command needs beside its own options. Construction is collective.
class Job {
 public:
  Job(Communicator& comm, CommonOptions options, std::string command_line);

  const Context& context() const { return context_; }
  Communicator& comm() const { return context_.comm; }
  Monitor& monitor() { return monitor_; }
  CheckpointStore& checkpoints() { return checkpoints_; }
  const CommonOptions& options() const { return options_; }

  /// Prints a line of the summary to standard output, from the root.
  void say(const std::string& line);

  Provenance provenance(const std::string& kind, const Identity& identity) const;

  // Collective.

  /// Call first, so that a night's work is not lost to a typing slip: refuses a path that cannot be written.
  void check_output(const std::string& path);

  /// Without --force, refuses to replace a file that came from other data or options. Returns whether `path` already
  /// holds this very result.
  bool check_replacement(const std::string& path, const Identity& identity);

  /// Call before the long work: check_replacement, and then starts checkpoints if --checkpoint was given.
  bool claim_output(const std::string& path, const Identity& identity);

  /// Adds `summary`, with the phases so far, to the file as a JSON attribute, and commits it.
  void commit(ResultWriter& writer, const Json& summary);

  /// Ranks, instruction set, warnings, and each phase's time, traffic and memory.
  Json performance();

 private:
  CommonOptions options_;
  std::string command_line_;
  Monitor monitor_;
  CheckpointStore checkpoints_;
  Context context_;
};

/// The text of a summary. Bytes in users' names that are not UTF-8 are replaced.
std::string to_text(const Json& summary, int indent = -1);

/// The folder of a file, which may be ".".
std::string folder_of(const std::string& path);

}  // namespace aitch
