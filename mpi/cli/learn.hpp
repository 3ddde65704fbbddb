#pragma once

#include "cli/input.hpp"

namespace aitch {

struct LearnOptions {
  std::string method = "le-cuturi";
  int64_t select_clusters = 10;
  // For le-cuturi and pfim.
  std::string grid = "short";
  int64_t steps = 1500;
  int64_t batch = 32;

  void declare(const OptionSet& options);
  /// Collective. Adds the options that decide the model.
  void identify(Identity& identity, Input& input) const;
};

/// Collective. Learns a metric, commits the model file and prints its summary.
void write_model(Job& job, Input& input, const LearnOptions& options, const Identity& identity,
                 const std::string& path);

}  // namespace aitch
