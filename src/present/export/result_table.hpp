#pragma once

#include <string>

#include "store/bundle.hpp"
#include "table/formats/table_writer.hpp"

namespace aitch {

/// Writes a result as a table with a header, in memory that does not grow with its rows. Not collective.
/// Throws InputError.
void export_result(const Bundle& result, TableWriter& table, size_t batch_bytes);

}  // namespace aitch
