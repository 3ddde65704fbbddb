#pragma once

#include "table/input_table.hpp"

namespace aitch {

/// Collective. Opens `options.table`, which threads share, and of which each MPI rank has its own rows. Every bin is
/// kept, since the caller has chosen them.
InputTable open_memory_table(const Context& context, const DatasetOptions& options);

/// Collective. Gives `table` just the names, labels and columns of this process's `rows`.
void describe_memory_rows(Communicator& comm, const MemoryTable& given, int64_t rows, InputTable& table);

}  // namespace aitch
