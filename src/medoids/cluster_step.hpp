#pragma once

#include "medoids/cluster.hpp"
#include "table/input.hpp"

namespace aitch {

void identify(Identity& identity, const ClusterSettings& settings);

// These are collective.

/// Clusters `shard`, which is `input` under `metric`, and says what it found.
Bundle make_medoids(const Context& context, Input& input, const Shard& shard, const Metric& metric,
                    const ClusterSettings& settings, const Step& step);

/// The whole job.
Bundle make_medoids(Store& store, const Histograms& rows, const MetricSettings& metric,
                    const ClusterSettings& settings);

/// New rows are mapped just as the `earlier` ones were, with that corpus's idf and projection.
Bundle assign_rows(Store& store, const Bundle& earlier, const Histograms& rows, const MetricSettings& metric);

}  // namespace aitch
