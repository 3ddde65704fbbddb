#pragma once

#include "table/dataset.hpp"
#include "table/formats/readers.hpp"

namespace aitch {

/// An opened input whose names and labels are still on disk. The same on every rank.
struct InputTable {
  std::unique_ptr<RowSource> source;
  Bins bins;
  /// Whether this is svmlight whose bins are still the file's own indices, for settle_indices.
  bool raw_indices = false;
  std::shared_ptr<const Column> sample_names;  // null if there are none
  NamedColumn labels;
  std::vector<NamedColumn> columns;

  Reading reading;
  bool is_own = false;       // whether aitch wrote it, and so has checked it before
  bool fixed_sides = false;  // whether the file says which way it lies
  // For choose_bins; as in Contents.
  const KnownLayout* layout = nullptr;
  bool known_by_header = false;
  std::vector<std::string> other_columns, bin_kinds;

  std::vector<std::string> warnings, corrections;  // which are said once this reading is known to stand
  bool may_turn = false;                           // whether nothing but its names says which way it lies

  // For values that are not counts.
  bool says_logged = false;
  std::string layer_of_counts;  // another matrix of the file that plainly holds them, if there is one
};

/// As many of the first rows as are cheap to judge a table by, within these bounds.
Range first_rows(const RowSource& source, int64_t fewest, int64_t most);

/// Refuses a list that does not have one entry for each row (or bin) of a table, and says if the other way round fits.
void require_length(const std::string& list, int64_t length, bool for_rows, int64_t rows, size_t bins,
                    const DatasetOptions& options);

}  // namespace aitch
