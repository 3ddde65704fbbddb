#pragma once

#include <unordered_map>

#include "parallel/context.hpp"
#include "table/formats/column.hpp"

namespace aitch {

class BundleWriter;

inline constexpr size_t max_categories = 1000;  // a column with more is kept as texts, unless it holds the labels

/// In an exported atlas. Its values are no numbers: 3.1 is not 3.10.
inline constexpr std::string_view tree_path_heading = "path";

/// Where several files are one table, it names each row's file.
inline constexpr const char* source_heading = "source";

/// One thing that the user knows of each of this rank's rows.
struct RowColumn {
  enum class Kind { categories, numbers, texts };
  enum class Role { own, metadata, labels };  // of the data's own file, of another file, or the labels from either

  std::string name;
  Kind kind = Kind::categories;
  std::vector<std::string> categories;  // the same on all ranks
  std::vector<int32_t> codes;           // -1 where the category is missing
  std::vector<double> numbers;          // NaN where the number is missing
  std::vector<std::string> texts;
  bool varies = false;  // whether it has two values or more
  Role role = Role::own;
  bool shown = false;  // whether the user has named it, so that a report may hold its values

  /// Whether clusters can be set against it.
  bool groups_rows() const { return varies && kind != Kind::texts && categories.size() <= max_categories; }
};

/// Takes a column's cells as texts, and finds out what they are.
class ColumnBuilder {
 public:
  ColumnBuilder(Heading heading, size_t my_rows) : heading_(std::move(heading)), places_(my_rows, -1) {}

  /// Throws InputError if `column` cannot be read.
  ColumnBuilder(const NamedColumn& column, Range my_rows);

  const Heading& heading() const { return heading_; }

  /// An empty text is a missing value, and so are "NA" and the like unless the file lists its categories. If the row
  /// already has another text, that is returned and stays. Throws InputError unless the text is UTF-8.
  std::optional<std::string> set(size_t row, std::string_view text);

  /// Collective.
  RowColumn finish(const Context& context) &&;
  /// Collective. Classes keep the order of their file, or else are numbers by value and then texts by their bytes.
  /// There are none if no row has a label.
  RowColumn finish_as_labels(const Context& context, const std::string& origin) &&;

 private:
  /// Collective. Those of all ranks, in order; it stops once it has over `most`.
  std::vector<std::string> gather_categories(Communicator& comm, size_t most) const;
  std::optional<std::vector<double>> as_numbers(const Context& context) const;
  RowColumn coded_by(std::vector<std::string> categories);

  Heading heading_;
  std::vector<int32_t> places_;  // of each row's text; -1 if it has none
  std::vector<std::string> texts_;
  std::unordered_map<std::string, int32_t> met_;  // the first few distinct texts, which are then kept only once
};

/// Collective. Adds /column_names and /columns/N, which stored_columns opens. `columns` outlive the commit.
void add_columns(BundleWriter& writer, std::span<const RowColumn> columns);

}  // namespace aitch
