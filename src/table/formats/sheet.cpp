#include "table/formats/sheet.hpp"

#include <fmt/core.h>

#include "table/formats/readers.hpp"
#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

bool is_remark(const RecordReader& reader) { return reader.is_comment() && !is_error_cell(reader.fields()[0]); }

/// The number of the line on which the table starts, past titles and comments. QIIME's header looks like a comment, and
/// R's lacks its first cell.
int64_t find_first_line(const std::string& path, Dialect dialect) {
  RecordReader reader(path, dialect.separator);
  std::optional<int64_t> short_line;
  while (reader.next()) {
    const auto fields = reader.fields();
    if (short_line) return names_samples(fields[0]) ? reader.file().line_number() : *short_line;
    if (fields[0].starts_with("sep=") || (is_remark(reader) && !names_samples(fields[0]) && !names_bins(fields[0]))) {
      continue;
    }
    const size_t filled = fields.size() - std::ranges::count(fields, std::string_view());
    if (fields.size() + 1 == dialect.width) {
      short_line = reader.file().line_number();
    } else if (dialect.width == 1 || (fields.size() >= dialect.width && (filled > 1 || fields[0].empty()))) {
      return reader.file().line_number();
    }
  }
  if (!short_line) reader.file().fail("there is no table in the file; give a header, and a line for each row");
  return *short_line;
}

void skip_to_line(RecordReader& reader, int64_t line) {
  while (reader.next() && reader.file().line_number() < line) {
  }
}

void visit_lines(RecordReader& reader, size_t width, const Sheet::Visit& visit) {
  std::vector<std::string_view> cells;
  while (reader.next()) {
    if (is_remark(reader)) continue;
    cells.assign(reader.fields().begin(), reader.fields().end());
    for (size_t place = 0; place < cells.size(); ++place) {
      reader.file().require_utf8(cells[place]);
      if (place < width || cells[place].empty()) continue;
      reader.file().fail(fmt::format("there are {} fields under {} columns; quote text that holds the separator",
                                     cells.size(), width));
    }
    cells.resize(width);
    visit(reader.file().line_number(), cells);
  }
}

}  // namespace

Sheet text_sheet(const std::string& path) {
  const Dialect dialect = find_dialect(path, false);
  Sheet sheet{.path = path, .first_line = find_first_line(path, dialect)};
  RecordReader reader(path, dialect.separator);
  skip_to_line(reader, *sheet.first_line);
  std::vector<Heading>& headings = sheet.headings;
  if (reader.fields().size() + 1 == dialect.width) headings.emplace_back();
  for (const std::string_view field : reader.fields()) headings.push_back({std::string(reader.file().name(field))});
  while (headings.size() > 1 && headings.back().name.empty()) headings.pop_back();
  for (Heading& heading : headings) heading.separator = dialect.separator;

  while (reader.next() && reader.is_comment()) {
    const auto fields = reader.fields();
    for (size_t place = 1; fields[0] == "#q2:types" && place < std::min(fields.size(), headings.size()); ++place) {
      if (is_one_of(fields[place], {"categorical"})) headings[place].kind = Heading::Kind::categories;
      if (is_one_of(fields[place], {"numeric"})) headings[place].kind = Heading::Kind::numbers;
    }
  }
  sheet.for_each_entry = [path, dialect, first = *sheet.first_line,
                          width = headings.size()](const Sheet::Visit& visit) {
    RecordReader lines(path, dialect.separator);
    skip_to_line(lines, first);
    visit_lines(lines, width, visit);
  };
  return sheet;
}

Sheet array_sheet(const std::string& path) {
  return {path, {{"labels"}}, [path](const Sheet::Visit& visit) {
            int64_t entry = 0;
            for_each_array_label(path, [&](std::string_view label) { visit(entry++, {&label, 1}); });
          }};
}

Sheet sheet_of_columns(std::string path, const std::shared_ptr<const Column>& names, std::vector<NamedColumn> columns) {
  Sheet sheet{std::move(path)};
  if (names) {
    columns.insert(columns.begin(), {{}, names});
    sheet.names = 0;
  }
  for (const NamedColumn& column : columns) sheet.headings.push_back(column.heading);
  sheet.for_each_entry = [columns = std::move(columns)](const Sheet::Visit& visit) {
    const Range all{0, columns.empty() ? 0 : columns[0].values->size()};
    std::vector<ColumnCursor> cursors;
    for (const NamedColumn& column : columns) cursors.emplace_back(column.values.get(), all);
    std::vector<std::string> texts(columns.size());
    for (int64_t entry = 0; entry < all.end; ++entry) {
      std::ranges::transform(cursors, texts.begin(), &ColumnCursor::next);
      visit(entry, std::vector<std::string_view>(texts.begin(), texts.end()));
    }
  };
  return sheet;
}

}  // namespace aitch
