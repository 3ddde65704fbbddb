#pragma once

#include "table/input_table.hpp"

namespace aitch {

/// Collective. Opens each file, with its own labels unless there is a labels file. The ranks parse different files
/// at once.
std::vector<InputTable> open_tables(const Context& context, DatasetOptions options, std::span<const std::string> paths);

/// Collective. The one at `options.path`.
inline InputTable open_table(const Context& context, const DatasetOptions& options) {
  return std::move(open_tables(context, options, {&options.path, 1})[0]);
}

}  // namespace aitch
