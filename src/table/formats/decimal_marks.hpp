#pragma once

#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/input_file.hpp"
#include "table/formats/text.hpp"

namespace aitch {

/// "1,200" and "1.200" each have two readings. The rest of the file must settle which is meant.
class DecimalMarks {
 public:
  void add_whole_number() { whole_numbers_ = true; }
  void add(std::string_view cell, const InputFile& file) {
    if (settled_ && mark_ == '.' && cell.size() > 1 && cell[1] == '.' && cell[0] != ',') return;  // nothing to learn
    const size_t place = std::ranges::find_if(cell, [](char c) { return c == '.' || c == ','; }) - cell.begin();
    if (place == cell.size()) return add_whole_number();
    if (first_.empty()) {
      first_ = cell;
      first_line_ = file.line_number();
      mark_ = cell[place];
    }
    if (cell[place] != mark_) {
      file.fail(fmt::format("{} and {} (line {}) mix points and commas; save the numbers with no thousands separator",
                            shown(cell), shown(first_), first_line_));
    }
    const size_t sign = cell[0] == '-' ? 1 : 0, digits = place - sign;
    settled_ = settled_ || digits < 1 || digits > 3 || cell[sign] == '0' || cell.size() != place + 4;
  }

  /// The one that was met, or 0; and whether it can only be a decimal mark.
  char mark() const { return first_.empty() ? '\0' : mark_; }
  bool settled() const { return settled_; }

  void finish(const std::string& path, char separator, std::vector<std::string>& warnings) const {
    if (first_.empty() || settled_) return;
    const std::string doubt = fmt::format("{}, line {}: {} could have a decimal mark or a thousands separator", path,
                                          first_line_, shown(first_));
    if (mark_ == ',' || separator == ';') {
      throw InputError(doubt + "; save the table with no thousands separator, or with decimal points and tabs");
    }
    if (whole_numbers_ && separator != ',') warnings.push_back(doubt + ", and is read as a decimal");
  }

 private:
  std::string first_;
  int64_t first_line_ = 0;
  char mark_ = '.';
  bool settled_ = false, whole_numbers_ = false;
};

}  // namespace aitch
