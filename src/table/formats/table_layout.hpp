#pragma once

#include "table/formats/readers.hpp"
#include "table/formats/record_reader.hpp"

namespace aitch {

enum class ColumnRole : uint8_t {
  value,
  name,
  label,
  description,  // of a bin, where the lines are bins
  text,         // left out for holding no number, so a number in it is a fault
  skipped,
};

/// One of the first lines of a table.
struct TableLine {
  int64_t number = 0;
  bool comment = false;
  std::vector<std::string> cells;

  std::string_view operator[](size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
  size_t filled() const { return cells.size() - std::ranges::count(cells, ""); }
};

/// Of a long table, which has a line for each sample and bin.
struct LongColumns {
  size_t sample = 0, bin = 0, count = 0;
};

/// How a table is laid out, as its first lines show.
struct TableLayout {
  char separator = ',';
  int64_t first_data_line = 0;
  bool samples_in_columns = false;
  std::vector<std::string> headings;  // empty if there is no header
  std::vector<ColumnRole> roles;
  std::vector<size_t> facts;  // columns that are no counts, and say something of each sample
  std::vector<std::string> warnings, notes;
  std::optional<LongColumns> long_columns;
  bool fixed_sides = false;  // whether the file says which way it lies
  const KnownLayout* known = nullptr;
  bool known_by_header = false;
  std::vector<std::string> other_columns;  // which the known layout leaves out

  /// Such as "column 3 ('soil')".
  std::string column_name(size_t column) const;
};

/// `known` is a layout that was recognised further down.
TableLayout find_layout(const ReadOptions& options, const KnownLayout* known = nullptr);

/// The first step of that: finds the separator and the header, sizes the roles, and returns the first lines of data.
std::vector<TableLine> find_header(const ReadOptions& options, TableLayout& layout);

std::optional<LongColumns> find_long_columns(std::span<const std::string> headings, std::span<const TableLine> lines);
/// Holds each sample's name in memory. Lines of one sample and bin add up.
Contents read_long_table(Spool& spool, const ReadOptions& options, const TableLayout& layout);

/// A number with a decimal point or a decimal comma.
std::optional<double> parse_cell(std::string_view cell);
/// Whether the cell was meant as a number, even if it is none, such as "1,200.5", "12 kg" or "$3".
bool starts_like_number(std::string_view cell);
/// Only digits and what groups them: stricter than starts_like_number, as samples have names like "12B".
bool is_all_numeric(std::string_view cell);
bool names_total(std::string_view cell);

/// Whether a cell of this column passes the test, in the lines from `first` on.
template <class Test>
bool any_cell(std::span<const TableLine> lines, size_t column, Test test, size_t first = 0) {
  return std::ranges::any_of(lines.subspan(std::min(first, lines.size())),
                             [&](const TableLine& line) { return static_cast<bool>(test(line[column])); });
}

}  // namespace aitch
