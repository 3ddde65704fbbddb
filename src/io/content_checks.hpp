#pragma once

#include "io/input_table.hpp"

/// Warnings that a table may not hold what it seems to. Everything is collective.
namespace aitch {

/// Whether the first rows look like logarithms. This one is not collective.
bool starts_logged(const RowSource& source);
/// If they do.
void warn_if_logged(const Context& context, const RowSource& source, bool in_file = true);

/// Of bins and rows that may not be counts, and of names on the wrong side, as the first rows show them.
void warn_of_doubts(const Context& context, const DatasetOptions& options, const InputTable& table);

/// If two samples have one name. Rare repeats get only a note, unless something is `joined` to the table: other tables,
/// or labels. Of a great many names, a fixed share is compared.
void warn_of_repeated_names(const Context& context, const InputTable& table, bool joined);

}  // namespace aitch
