#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/rows.hpp"

namespace aitch {

/// Where up to one name in so many repeats, that is chance and no sign of a misreading.
inline constexpr size_t rare_repeats = 50;

/// The start of a table, from which to judge whether it was read as its author meant it.
struct TableSample {
  Counts counts;
  bool whole = false;                         // whether these are all its rows
  std::span<const std::string> sample_names;  // of these rows; may be empty
  std::span<const std::string> bin_names;     // may be empty
  std::string turning;  // how to read it the other way round; empty if its format says which way it lies
  bool in_file = true;  // or else it is in a caller's memory, where no option can mend it
};

struct OddBin {
  size_t bin;
  const char* oddity;
};

/// Those that chance could not have made: sums of the others, and numberings of the rows.
std::vector<OddBin> bins_that_are_no_counts(const TableSample& table);

/// Warnings of bins and rows that may not be counts, and of names on the wrong side. Each gives the remedy.
std::vector<std::string> doubts_about(const TableSample& table);

/// Such as "its lines are named by gene symbols", where a table of samples would have no such names; or an empty text.
std::string sure_sign_of_turning(std::span<const std::string> sample_names, std::span<const std::string> bin_names);

/// Whether most are the barcodes of droplets, or Ensembl's and other genome databases' ids.
bool are_cell_barcodes(std::span<const std::string> names);
bool is_gene_id(const std::string& name);

}  // namespace aitch
