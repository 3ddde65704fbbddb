#pragma once

#include "table/input_table.hpp"

namespace aitch {

/// Collective. One table after another. They have the same bins or, under `options.align_bins`, get all the bins that
/// any of them has, in the order of first appearance. Their columns are matched by name, the column `source` names
/// each row's file, and a name that two files give a row gets its source added.
InputTable join_tables(const Context& context, std::vector<InputTable> tables, std::span<const std::string> paths,
                       const DatasetOptions& options);

/// The files' names without their endings. Where those are the same, as Cell Ranger's are, the nearest folders that
/// differ take their place.
std::vector<std::string> source_names(std::span<const std::string> paths);

}  // namespace aitch
