#pragma once

#include "aitch/settings.hpp"
#include "api/input.hpp"

namespace aitch {

/// Collective. Writes the pairs within `limit` in `corpus`, which is `input` under `metric`, and prints their summary.
/// `queries` is null for the pairs among the corpus's own rows, which also get groups.
void write_pairs(Job& job, Input& input, Shard corpus, Input* queries, const Metric& metric, double limit,
                 const SearchSettings& settings, const Identity& identity, const std::string& path);

}  // namespace aitch
