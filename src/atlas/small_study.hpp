#pragma once

#include "table/input.hpp"

namespace aitch {

inline constexpr size_t most_rows_in_small_study = 400;

/// Collective. What the report draws only of a few `rows`: their principal coordinates under the metric, and their
/// shares of the bins with the largest mean share.
Json describe_small_study(const Context& context, Input& input, const Metric& metric, std::span<const int64_t> rows);

}  // namespace aitch
