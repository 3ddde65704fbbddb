#pragma once

#include "table/input_table.hpp"

namespace aitch {

/// Collective. Opens the file at `options.path`, with its own labels unless there is a labels file.
InputTable open_table(const Context& context, const DatasetOptions& options);

}  // namespace aitch
