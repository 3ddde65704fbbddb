#pragma once

#include "table/input_table.hpp"

namespace aitch {

/// Collective. Opens `options.table`, which threads share, and of which each MPI rank has its own rows. Every bin is
/// kept, since the caller has chosen them.
InputTable open_memory_table(const Context& context, const DatasetOptions& options);

}  // namespace aitch
