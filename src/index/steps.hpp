#pragma once

#include "store/store.hpp"

namespace aitch {

// The whole jobs, which are collective.

Bundle make_index(Store& store, const Histograms& rows, const MetricSettings& metric, const SearchSettings& search);

/// `saved` is an index or an atlas.
Bundle answer_queries(Store& store, const Result::State& saved, const Histograms& rows, const QuerySettings& settings);

}  // namespace aitch
