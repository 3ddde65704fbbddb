#pragma once

#include "table/input_table.hpp"

/// Whether a table holds what it seems to. Everything is collective.
namespace aitch {

/// "logarithms" or "negative values", if the first rows hold those in place of counts; else an empty text.
std::string fault_of_values(const Context& context, const DatasetOptions& options, const InputTable& table);

/// Undoes logarithms where that is certain, and refuses those that are only likely.
void restore_counts(const Context& context, const DatasetOptions& options, InputTable& table);

/// Why the names show beyond doubt that the samples are the table's columns; or an empty text.
std::string sign_of_turning(const Context& context, const InputTable& table);

/// Of bins and rows that may not be counts, and of names on the wrong side, as the first rows show them.
void warn_of_doubts(const Context& context, const DatasetOptions& options, const InputTable& table);

/// If two samples have one name. Rare repeats get only a note, unless something is `joined` to the table: other tables,
/// or labels. Of a great many names, a fixed share is compared.
void warn_of_repeated_names(const Context& context, const InputTable& table, bool joined);

}  // namespace aitch
