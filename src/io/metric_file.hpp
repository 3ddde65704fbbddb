#pragma once

#include "io/result_reader.hpp"
#include "io/result_writer.hpp"
#include "simplex/metric.hpp"

namespace aitch {

/// Collective. Adds the metric to a model, or to a result that was made under it. `metric` outlives the commit.
void add_metric(ResultWriter& writer, const Metric& metric);

/// The metric in a file, validated. A user's own model needs only /alpha and /lambda.
Metric read_metric(const ResultReader& reader, const std::string& path);

/// Tells metrics apart in an Identity.
std::string metric_fingerprint(const Metric& metric);

}  // namespace aitch
