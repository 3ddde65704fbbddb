#pragma once

#include "aitch/settings.hpp"
#include "table/input.hpp"

namespace aitch {

/// Collective. The pairs within `limit` in `corpus`, which is `input` under `metric`.
/// `queries` is null for the pairs among the corpus's own rows, which also get groups.
Bundle list_pairs(const Context& context, Input& input, Shard corpus, Input* queries, const Metric& metric,
                  double limit, const SearchSettings& settings, const Step& step);

}  // namespace aitch
