#include "table/formats/table_writer.hpp"

#include <cmath>

#include <fmt/format.h>

#include "table/formats/text.hpp"

namespace aitch {

void TableWriter::text(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  const bool formula =
      first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos;
  // Spreadsheets split at semicolons in some countries, whatever the file's separator.
  const bool quoted = text.find_first_of(",;\t\r\n\"") != std::string_view::npos || text.starts_with('#');
  if (quoted) row_ += '"';
  if (formula && !parse_number(text)) row_ += '\'';
  for (const char c : text) row_.append(c == '"' ? 2 : 1, c);
  if (quoted) row_ += '"';
  row_ += separator_;
}

void TableWriter::integer(int64_t value) {
  row_ += fmt::format_int(value).c_str();
  row_ += separator_;
}

template <class T>
void TableWriter::real(T value) {
  if (!std::isnan(value)) fmt::format_to(std::back_inserter(row_), "{}", value);
  row_ += separator_;
}

template void TableWriter::real(float);
template void TableWriter::real(double);

void TableWriter::end_row() {
  row_.back() = '\n';
  out_ << row_;
  row_.clear();
  ++rows_;
}

}  // namespace aitch
