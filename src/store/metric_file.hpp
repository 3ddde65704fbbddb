#pragma once

#include "simplex/metric.hpp"
#include "store/bundle.hpp"
#include "store/bundle_writer.hpp"

namespace aitch {

/// Collective. Adds the metric to a model, or to a result that was made under it. `metric` outlives the commit.
void add_metric(BundleWriter& writer, const Metric& metric);

/// The metric in a file, validated. A user's own model needs only /alpha and /lambda.
Metric read_metric(const Bundle& reader);

/// Tells metrics apart in an Identity.
std::string metric_fingerprint(const Metric& metric);

}  // namespace aitch
