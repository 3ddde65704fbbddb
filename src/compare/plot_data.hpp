#pragma once

#include "table/input.hpp"

/// The small arrays that a summary carries for its report. Their size does not grow with the rows or the bins.
namespace aitch {

/// Collective. Quantiles of a model's parameters, and the trace of its fit.
Json model_plots(const Context& context, const Bundle& model);

/// Collective. A sample of `shard` on its first two principal axes, with each row's cluster in `medoids`.
Json cluster_map(const Context& context, Input& input, const Shard& shard, const Bundle& medoids);

}  // namespace aitch
