#pragma once

#include "store/store.hpp"

namespace aitch {

// The jobs that make a corpus. They are collective.

/// Joins and filters tables.
Bundle convert_rows(Store& store, Histograms rows, const ConvertSettings& settings);

Bundle synthesize_rows(Store& store, const SynthSettings& settings);

}  // namespace aitch
