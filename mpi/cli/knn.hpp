#pragma once

#include "cli/input.hpp"
#include "stages/knn/knn.hpp"

namespace aitch {

struct SearchOptions {
  int64_t k = 10;
  SearchSettings tuning;  // all but k

  void declare(const OptionSet& options);
  void identify(Identity& identity) const;
  SearchSettings settings() const;
};

/// Collective. Searches, writes the result to `path`, and prints its summary. `corpus` is `input` under `metric`, and
/// is used up. `queries` is null for the graph of all rows.
void write_neighbors(Job& job, Input& input, Shard corpus, Input* queries, const Metric& metric,
                     const SearchOptions& options, const Identity& identity, const std::string& path);

}  // namespace aitch
