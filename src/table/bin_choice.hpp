#pragma once

#include "table/input_table.hpp"

namespace aitch {

/// Leaves out the bins that are not counts in a known layout, those of other kinds than gene expression, and those
/// that the user's patterns reject; and says so. Every rank calls it, and comes to the same bins or the same error.
void choose_bins(const Context& context, const DatasetOptions& options, InputTable& table);

}  // namespace aitch
