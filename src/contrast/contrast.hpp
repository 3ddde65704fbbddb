#pragma once

#include "aitch/settings.hpp"
#include "store/store.hpp"

namespace aitch {

/// Collective. The whole job. The collection is not yet published.
Collection make_contrast(Store& store, const Histograms& rows, const ContrastSettings& settings);

}  // namespace aitch
