#pragma once

#include "table/input_table.hpp"

namespace aitch {

/// Collective. Gives a dataset that has its rows' names the labels and, if the options ask for them, the columns: those
/// of the metadata file, of the labels' file and of the `table` itself. Of columns with one name, the first is kept.
void read_columns(const Context& context, const DatasetOptions& options, const InputTable& table, Dataset& dataset);

/// Marks the columns that `names` lists, with commas or "all", as fit for a report. Refuses an unknown name.
void mark_shown(std::span<const std::string> names, std::span<const std::string> headings,
                const std::function<void(size_t)>& mark);

}  // namespace aitch
