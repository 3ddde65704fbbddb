#pragma once

#include "annotate/metadata_column.hpp"
#include "io/dataset.hpp"

namespace aitch {

/// What the user knows of the rows. It describes an atlas, and never affects one.
struct Metadata {
  std::vector<MetadataColumn> columns;  // the labels, if there are any, come first
  std::vector<std::string> left_out;    // the names of columns that group no rows
};

/// Collective. The labels, and the columns of `metadata_file` (which may be empty), of the labels' file and of the
/// data's own file; or those of a table in memory. Of columns with one name, the first is kept.
Metadata read_metadata(const Context& context, const DatasetOptions& options, const std::string& metadata_file,
                       const Dataset& dataset, Range my_rows);

}  // namespace aitch
