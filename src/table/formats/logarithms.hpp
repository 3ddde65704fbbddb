#pragma once

#include <optional>

#include "core/rows.hpp"

/// Telling log(1 + x) of counts from counts, shares and other amounts, by some rows of a table.
namespace aitch {

/// Whether all values are whole, and none is negative.
bool are_counts(const Counts& rows);

/// The base, if undoing it leaves a trace that nothing else would: rows with one total, or whole multiples of a unit.
std::optional<double> certain_base(const Counts& rows);

/// Whether the values are small fractions that vary no more in the high bins than in the low ones, as amounts would.
/// A file that `says_so` needs only the small fractions.
bool resemble_logarithms(const Counts& rows, bool says_so);

/// Gives back one row's counts: the whole numbers where its scale can be found, and else scaled as they were.
void undo_logarithms(std::span<double> values, double base);

}  // namespace aitch
