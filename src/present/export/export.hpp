#pragma once

#include "store/store.hpp"

namespace aitch {

/// Collective. Writes a result for other tools, to the store's output.
void export_result(Store& store, const Result::State& result, const ExportSettings& settings);

}  // namespace aitch
