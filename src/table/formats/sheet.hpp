#pragma once

#include <functional>
#include <optional>

#include "table/formats/column.hpp"

namespace aitch {

/// A table of what is known of some rows, whatever file it is in: labels, or sample metadata. Reading it throws
/// InputError, and nothing is collective.
struct Sheet {
  /// `line` numbers the entry as its file does, for messages. There is a cell for each heading.
  using Visit = std::function<void(int64_t line, std::span<const std::string_view> cells)>;

  std::string path;
  std::vector<Heading> headings;
  std::function<void(const Visit&)> for_each_entry;
  /// If the headings are only the first line of a text file, and so may be an entry: that line's number.
  std::optional<int64_t> first_line;
  std::optional<size_t> names;  // the column that the format keeps for the names of the rows
};

/// CSV, TSV, QIIME 2's metadata, or a list of one entry a line.
Sheet text_sheet(const std::string& path);

/// An .npy or IDX vector.
Sheet array_sheet(const std::string& path);

/// Columns of one length. `names` may be null.
Sheet sheet_of_columns(std::string path, const std::shared_ptr<const Column>& names, std::vector<NamedColumn> columns);

}  // namespace aitch
