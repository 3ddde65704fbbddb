#pragma once

#include "store/store.hpp"

namespace aitch {

// The whole jobs, which are collective. Their collections are not yet published.

Collection compare_on_rows(Store& store, const Histograms& rows, const CompareSettings& settings);

/// The paper's pipeline, with its metric set against Fisher's. Nothing if the store already holds just this run.
std::optional<Collection> run_pipeline(Store& store, const Histograms& rows, RunSettings settings);

}  // namespace aitch
