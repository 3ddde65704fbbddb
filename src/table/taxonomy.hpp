#pragma once

#include "table/input_table.hpp"

namespace aitch {

inline const std::vector<std::string> taxonomic_ranks{"kingdom", "phylum", "class",  "order",
                                                      "family",  "genus",  "species"};

/// Adds up the bins whose lineages agree down to the rank that `options.collapse` names, and calls them by that
/// lineage. Throws InputError if they have none. It is not collective.
void collapse_bins(const DatasetOptions& options, InputTable& table);

}  // namespace aitch
