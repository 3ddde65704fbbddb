#pragma once

#include <map>
#include <string>

#include "core/json_fwd.hpp"
#include "io/checkpoint_store.hpp"
#include "io/identity.hpp"
#include "io/result_writer.hpp"
#include "io/write_lock.hpp"
#include "parallel/context.hpp"

namespace aitch {

/// What every job takes. Of these, only the seed affects a result.
struct JobSettings {
  int64_t seed = 0;
  std::optional<int64_t> threads;
  std::string memory;  // of one process, which its threads share equally
  std::string round_size;
  std::string checkpoint;
  double checkpoint_every = 600;  // seconds
  bool force = false;
  std::string command_line;            // for the results to record
  std::vector<std::string> arguments;  // the same, word by word
  std::vector<std::string> outputs;    // the files and folders that the job writes
  std::vector<std::string> inputs;     // the files and folders that the job reads, and so never replaces

  void validate() const;
};

/// The threads to use: those asked for, or else all allowed cores, as far as the memory goes round.
int threads_for(const JobSettings& settings);

/// Runs `work` on threads of this process. Unless their number was given, a job that lacks the memory for so many
/// starts again on fewer.
void run_locally(const JobSettings& settings, const std::function<void(Communicator&)>& work);

/// One rank's part in a job: what it needs beside its own request. Construction is collective.
class Job {
 public:
  Job(Communicator& comm, JobSettings settings, FrontEnd* front_end);

  const Context& context() const { return context_; }
  Communicator& comm() const { return context_.comm; }
  Monitor& monitor() { return monitor_; }
  CheckpointStore& checkpoints() { return checkpoints_; }
  const JobSettings& settings() const { return settings_; }

  /// A line of the summary.
  void say(const std::string& line) { monitor_.say(line); }
  /// Such as "2 threads" or "1 rank".
  std::string workers() const;

  Provenance provenance(const std::string& kind, const Identity& identity) const;

  // Collective.

  /// Call first, so that a night's work is not lost to a typing slip: refuses a path that cannot be written, or
  /// that is an input. Then waits until no other job is writing it, and keeps others waiting until this job ends.
  void check_output(const std::string& path);

  /// Without --force, refuses to replace a file that came from other data or options. Returns whether `path` already
  /// holds this very result. An input is always refused.
  bool check_replacement(const std::string& path, const Identity& identity);

  /// Call before the long work: check_replacement, and then starts checkpoints if --checkpoint was given.
  bool claim_output(const std::string& path, const Identity& identity);

  /// Adds `summary`, with the phases so far, to the file as a JSON attribute, and commits it.
  void commit(ResultWriter& writer, const Json& summary);

  /// Ranks, instruction set, warnings, and each phase's time, traffic and memory. Reports show it, so it names no
  /// folder.
  Json performance();

 private:
  std::string without_folders(std::string text) const;
  std::string command_without_folders() const;
  void refuse_input(const std::string& path) const;
  void lock_output(const std::string& path);

  std::map<std::string, WriteLock> locks_;  // on the root
  JobSettings settings_;
  Monitor monitor_;
  CheckpointStore checkpoints_;
  Context context_;
};

/// The text of a summary. Bytes in users' names that are not UTF-8 are replaced.
std::string to_text(const Json& summary, int indent = -1);

/// The folder of a file, which may be ".".
std::string folder_of(const std::string& path);

}  // namespace aitch
