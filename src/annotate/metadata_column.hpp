#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "parallel/communicator.hpp"

namespace aitch {

inline constexpr size_t max_categories = 1000;

/// One thing that the user knows of each of this rank's rows: a category or a number.
struct MetadataColumn {
  std::string name;
  std::vector<std::string> categories;  // the same on all ranks; empty for numbers
  std::vector<int32_t> codes;           // -1 where the category is missing
  std::vector<double> numbers;          // NaN where the number is missing
  bool is_labels = false;

  bool is_numeric() const { return categories.empty(); }
};

/// Takes a column's cells as texts, and finds out what they are.
class ColumnBuilder {
 public:
  enum class Kind { unknown, categories, numbers };

  ColumnBuilder(std::string name, size_t my_rows);

  /// What the file says of the column, with the order of its categories if it lists them.
  void declare(Kind kind, std::vector<std::string> order = {});
  /// An empty text is a missing value, and so are "NA" and the like unless the file lists its categories.
  void set(size_t row, const std::string& text);

  const std::string& name() const { return name_; }
  /// Collective. Nothing if the column groups no rows: it has one value, a text for each row, or too many texts.
  std::optional<MetadataColumn> finish(Communicator& comm) &&;

 private:
  std::vector<std::string> gather_categories(Communicator& comm) const;

  std::string name_;
  Kind kind_ = Kind::unknown;
  std::vector<std::string> order_;
  std::unordered_map<std::string, int32_t> met_;  // grows to one past max_categories
  std::vector<int32_t> codes_;
  std::vector<double> numbers_;
  bool all_numbers_ = true;
  int64_t filled_ = 0;
};

}  // namespace aitch
