#pragma once

#include <optional>

#include "api/job.hpp"

namespace aitch {

/// The folder of `atlas`, `run` or `compare`. Its summary.json is written last, and marks finished work. Everything but
/// path_to is collective.
class ResultFolder {
 public:
  /// Makes the folder. Without --force, refuses one whose summary is not of this `kind`.
  ResultFolder(Job& job, std::string path, std::string kind);

  std::string path_to(const char* name) const;

  /// Whether the folder has a summary of this very work.
  bool holds(const Identity& identity) const;
  /// Without --force, refuses a folder with a summary of other work.
  void check_replacement(const Identity& identity) const;
  /// Starts checkpoints, which lie in the folder unless the user named another.
  void keep_checkpoints(const Identity& identity) const;
  /// Removes the report and the summary, before the results that they describe change.
  void start() const;
  /// Saves what an atlas's report draws, before finish().
  void write_view(const Json& view) const;
  /// Writes the report and the summary, which is `parts` between the provenance and the performance.
  Json finish(const Identity& identity, const Json& parts) const;
  /// Writes the report of the summary that is there.
  void rewrite_report() const;

 private:
  Job& job_;
  std::string path_, kind_;
  std::optional<Identity> earlier_;
};

/// Not collective. The summary.json of a folder. Refuses one that is missing, damaged or from a newer aitch.
Json finished_summary(const std::string& folder);

/// Collective. The summary attribute of a result file.
Json read_summary(Job& job, const std::string& path);

}  // namespace aitch
