#pragma once

#include "core/rows.hpp"

namespace aitch::kernels {

/// Whether sparse rows store no zero, and have ascending bins that are in range.
bool is_tidy(const Counts& counts);

}  // namespace aitch::kernels
