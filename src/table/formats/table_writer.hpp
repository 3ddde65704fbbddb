#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

namespace aitch {

/// Writes CSV or TSV that is safe to open in a spreadsheet.
class TableWriter {
 public:
  TableWriter(std::ostream& out, char separator) : out_(out), separator_(separator) {}

  /// Stays text: what a spreadsheet would run as a formula gets an apostrophe in front.
  void text(std::string_view text);
  void integer(int64_t value);
  /// In the fewest digits that read back as the same value; NaN gives an empty cell. T is float or double.
  template <class T>
  void real(T value);
  void end_row();

  int64_t rows() const { return rows_; }

 private:
  std::ostream& out_;
  char separator_;
  std::string row_;  // with a separator after each cell
  int64_t rows_ = 0;
};

}  // namespace aitch
