#pragma once

#include "aitch/table.hpp"
#include "core/rows.hpp"

namespace aitch {

/// Throws InputError if the matrix's arrays do not fit together.
int64_t checked_rows(const MemoryMatrix& matrix);

/// As RowSource::read. The rows are widened a block at a time, and never copied whole.
Counts read_rows(const MemoryMatrix& matrix, Range range);

}  // namespace aitch
