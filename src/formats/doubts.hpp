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

/// Warnings of bins and rows that may not be counts, and of names on the wrong side. Each gives the remedy.
std::vector<std::string> doubts_about(const TableSample& table);

}  // namespace aitch
