#pragma once

#include "aitch/contrast.hpp"
#include "store/collection.hpp"

/// The tables of a contrast, from its `tests`. Nothing is collective; damage gives an InputError.
namespace aitch {

std::vector<OverallTerm> overall_terms(const Bundle& tests);
std::vector<BinChange> bin_changes(const Bundle& tests);
std::vector<ShareChange> share_changes(const Bundle& tests);

/// As CSV files.
Pages contrast_tables(const Bundle& tests);

}  // namespace aitch
