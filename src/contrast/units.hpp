#pragma once

#include "table/input.hpp"

/// The two mistakes that make p-values meaningless: rows that are taken as independent and are not, and groups that
/// were made from the very counts that they are tested on.
namespace aitch {

/// Whether `unit` is the word for taking each row as a unit. Not collective.
bool names_each_row(const Dataset& dataset, const std::string& unit);

/// Collective. For a user who named no unit: the column of the files, or none if each row is a unit. Where the `used`
/// rows plainly come from fewer samples and it is not plain from which, it refuses, and asks. The design has
/// `allowed_for` some columns already.
std::vector<const RowColumn*> guess_unit(const Context& context, Input& input, const RowColumn& by,
                                         std::span<const RowColumn* const> allowed_for, const std::vector<bool>& used,
                                         bool has_groups);

/// Collective. Refuses a column that an atlas of these counts made.
void refuse_own_clusters(const Context& context, Input& input, const RowColumn& by);

}  // namespace aitch
