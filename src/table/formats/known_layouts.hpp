#pragma once

#include <span>
#include <string>
#include <vector>

namespace aitch {

/// How one tool lays out its table. The texts after `name` are regular expressions, in any letter case, and empty
/// ones match nothing. Headings are matched without their spaces and punctuation, but for a '#' in front.
struct KnownLayout {
  const char* name = "";

  // It is recognised by its header and first line, whichever of the two are given, or else by a bin.
  const char* header = "";      // the first headings, joined by commas
  const char* first_line = "";  // the first cell of the file
  const char* telltale = "";    // a name that only this tool gives a bin, near either end of the list

  bool samples_in_columns = true;
  const char* names = "";          // the heading above the names, if they are not in the first column
  const char* descriptions = "";   // headings above the bins' descriptions
  const char* other_columns = "";  // headings above what is not counts
  const char* other_bins = "";     // names of tallies, and of bins that count the same mass again
  bool nested = false;             // the bin "a" is the sum of "a|b", "a|c" and so on
  const char* refusal = "";        // why it cannot be read, and the remedy; not an expression
};

std::span<const KnownLayout> known_layouts();

// These give null if no layout fits.
const KnownLayout* layout_of_header(std::string_view first_cell, std::span<const std::string> headings);
const KnownLayout* layout_of_bins(std::span<const std::string> names);

/// For each bin, whether the layout says that it is not a count of its own. With `only_whole_trees`, nested bins stay
/// unless every level above each one is there, as a plain list of lineages may hold a few that stop early.
std::vector<bool> bins_left_out(const KnownLayout& layout, std::span<const std::string> names, bool only_whole_trees);

}  // namespace aitch
