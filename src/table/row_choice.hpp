#pragma once

#include "table/corpus.hpp"
#include "table/dataset.hpp"

namespace aitch {

/// Collective. Whether each of this rank's rows meets all the conditions, such as "site=gut,skin", "site!=gut" or
/// "age<30". A row with no value meets only those with "!=". Refuses an unknown column or value.
std::vector<bool> choose_rows(Communicator& comm, const Dataset& dataset, Corpus& corpus,
                              std::span<const std::string> conditions);

}  // namespace aitch
