#pragma once

#include "formats/readers.hpp"
#include "io/dataset.hpp"

namespace aitch {

struct LabelColumn {
  std::shared_ptr<const Column> values;  // null if there are no labels
  std::string origin;                    // for messages
  std::vector<std::string> order;        // the classes, if the file lists them
  bool keep_unused = false;              // whether a listed class stays when no row has it
  std::string unmatched;                 // if joined by name: what to say when no row finds a label
};

/// An opened input whose names and labels are still on disk. The same on every rank.
struct InputTable {
  std::unique_ptr<RowSource> source;
  ExpectedBins bins;
  /// Whether this is svmlight whose bins are still the file's own indices, for settle_indices.
  bool raw_indices = false;
  std::shared_ptr<const Column> sample_names;  // null if there are none
  LabelColumn labels;

  Reading reading;
  bool is_own = false;       // whether aitch wrote it, and so has checked it before
  bool fixed_sides = false;  // whether the file says which way it lies
  // For choose_bins; as in Contents.
  const KnownLayout* layout = nullptr;
  bool known_by_header = false;
  std::vector<std::string> other_columns, bin_kinds;
};

/// Refuses a list that does not have one entry for each row (or bin) of a table, and says if the other way round fits.
void require_length(const std::string& list, int64_t length, bool for_rows, int64_t rows, size_t bins,
                    const DatasetOptions& options);

}  // namespace aitch
