#pragma once

#include <string>

#include "formats/table_writer.hpp"

namespace aitch {

/// Writes the result at `path` as a table with a header, in memory that does not grow with its rows. Not collective.
/// Throws InputError.
void export_result(const std::string& path, TableWriter& table, size_t batch_bytes);

}  // namespace aitch
