#pragma once

#include "cli/input.hpp"

namespace aitch {

struct LearnOptions {
  std::string method = "auto";
  std::string select;  // empty for the method's own way
  int64_t select_clusters = 10;
  std::string grid = "short";  // for le-cuturi and pfim
  std::optional<int64_t> steps;
  std::optional<int64_t> batch;

  void declare(const OptionSet& options);
  /// Collective. Adds the options that decide the model.
  void identify(Identity& identity, Input& input) const;
};

/// Collective. Learns a metric, commits the model file and prints its summary.
void write_model(Job& job, Input& input, const LearnOptions& options, const Identity& identity,
                 const std::string& path);

}  // namespace aitch
