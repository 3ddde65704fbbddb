#pragma once

#include "table/input_table.hpp"

namespace aitch {

/// A table with a line for each file of a study. Nothing is collective.
class SampleSheet {
 public:
  /// Empty if `path` is. Throws InputError unless each file is there, and is listed once.
  explicit SampleSheet(const std::string& path);

  /// The headings and cells of a line, but for its path; none if the sheet is empty.
  std::vector<std::pair<Heading, std::string>> line(size_t number) const;
  /// Gives the rows of the file on this line the sheet's columns, in place of any of their own with the same names.
  void describe(size_t number, InputTable& table) const;

  std::vector<std::string> paths;

 private:
  std::vector<Heading> headings_;
  std::vector<std::vector<std::string>> cells_;
};

}  // namespace aitch
