#pragma once

#include "table/corpus.hpp"
#include "table/dataset.hpp"

namespace aitch {

/// Collective. Whether each of this rank's rows meets all the conditions, such as "site=gut,skin", "site!=gut" or
/// "age<30". A row with no value meets only those with "!=". Refuses an unknown column or value.
std::vector<bool> choose_rows(Communicator& comm, const Dataset& dataset, Corpus& corpus,
                              std::span<const std::string> conditions);

/// Collective. Leaves `chosen` only the rows that a file lists: one name a line, or a table whose column `row` has
/// their numbers and whose column `sample` has their names, or the starts of those. Refuses one that lists other rows.
void choose_listed_rows(Communicator& comm, const Dataset& dataset, const std::string& path, std::vector<bool>& chosen);

}  // namespace aitch
