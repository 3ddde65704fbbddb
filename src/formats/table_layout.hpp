#pragma once

#include "formats/readers.hpp"
#include "formats/record_reader.hpp"

namespace aitch {

enum class ColumnRole : uint8_t {
  value,
  name,
  label,
  description,  // of a bin, where the lines are bins
  text,         // left out for holding no number, so a number in it is a fault
  skipped,
};

/// How a table is laid out, as its first lines show.
struct TableLayout {
  char separator = ',';
  int64_t first_data_line = 0;
  bool samples_in_columns = false;
  std::vector<std::string> headings;  // empty if there is no header
  std::vector<ColumnRole> roles;
  std::vector<std::string> warnings;

  /// Such as "column 3 ('soil')".
  std::string column_name(size_t column) const;
};

TableLayout find_layout(const ReadOptions& options);

/// A number with a decimal point or a decimal comma.
std::optional<double> parse_cell(std::string_view cell);
/// Whether the cell was meant as a number, even if it is none, such as "1,200.5", "12 kg" or "$3".
bool starts_like_number(std::string_view cell);
bool names_total(std::string_view cell);

}  // namespace aitch
