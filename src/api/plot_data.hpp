#pragma once

#include "api/input.hpp"

/// The small arrays that a summary carries for its report. Their size does not grow with the rows or the bins.
namespace aitch {

/// Collective. Quantiles of a model's parameters, and the trace of its fit.
Json model_plots(Job& job, const std::string& model_path);

/// Collective. A sample of `shard` on its first two principal axes, with each row's cluster in `clusters_path`.
Json cluster_map(Job& job, Input& input, const Shard& shard, const std::string& clusters_path);

}  // namespace aitch
