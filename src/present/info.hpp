#pragma once

#include "store/store.hpp"

namespace aitch {

/// Collective. Says how the rows are read and what they would cost or, if their file is a result, what that holds.
void say_info(const Store& store, const Histograms& rows, const InfoSettings& settings);

}  // namespace aitch
