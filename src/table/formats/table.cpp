// CSV, TSV and QIIME tables.
#include <cmath>

#include <fmt/core.h>

#include "core/error.hpp"
#include "kernels/elementwise.hpp"
#include "table/formats/decimal_marks.hpp"
#include "table/formats/known_layouts.hpp"
#include "table/formats/plain_number.hpp"
#include "table/formats/portions.hpp"
#include "table/formats/table_layout.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

class TableReader {
 public:
  TableReader(Spool& spool, const ReadOptions& options, TableLayout layout)
      : spool_(spool),
        options_(options),
        layout_(std::move(layout)),
        reader_(options.path, layout_.separator, options.portion) {}

  Contents read() {
    contents_ = {.warnings = layout_.warnings,
                 .notes = layout_.notes,
                 .samples_in_columns = layout_.samples_in_columns,
                 .fixed_sides = layout_.fixed_sides,
                 .layout = layout_.known,
                 .known_by_header = layout_.known_by_header,
                 .other_columns = layout_.other_columns};
    const size_t count = std::ranges::count(layout_.roles, ColumnRole::value);
    sums_.resize(count);
    values_.resize(count);
    for (size_t column = 0; column < layout_.roles.size(); ++column) {
      const bool continues =
          column > 0 && layout_.roles[column] == ColumnRole::value && layout_.roles[column - 1] == ColumnRole::value;
      if (!continues) runs_.push_back(batch_at(column, 0, column));
      ++runs_.back().end;
    }
    for (int64_t line_above = 0; reader_.next(); line_above = file().line_number()) {
      // In a single column, a missing value looks like an empty line.
      if (layout_.roles.size() == 1 && line_above > 0 && file().line_number() > line_above + 1) {
        file().fail("the line above is empty; fill in its value, or remove it");
      }
      if (file().line_number() < layout_.first_data_line) {
        if (!reader_.is_comment()) check_names();
      } else if (reader_.is_comment()) {
        check_comment();
      } else {
        read_line();
      }
    }
    if (lines_ == 0) require_whole_file(options_.portion);
    contents_.rows = layout_.samples_in_columns ? static_cast<int64_t>(count) : lines_;
    contents_.bins = layout_.samples_in_columns ? lines_ : count;
    contents_.portion = {.holds = layout_.samples_in_columns ? PortionFacts::Holds::bins : PortionFacts::Holds::rows,
                         .decimal_mark = marks_.mark(),
                         .mark_is_sure = marks_.settled()};
    if (options_.portion.index == 0) add_headings();
    return std::move(contents_);
  }

  const std::string& last_name() const { return last_name_; }

 private:
  const InputFile& file() const { return reader_.file(); }

  void add_headings() {
    for (const size_t column : layout_.facts) contents_.facts.push_back(layout_.headings[column]);
    for (const std::vector<std::string>& cells : facts_of_columns_) spool_.add_facts(cells);
    if (options_.portion.count == 1) marks_.finish(options_.path, layout_.separator, contents_.warnings);
    for (size_t column = 0; column < layout_.headings.size(); ++column) {
      if (layout_.roles[column] != ColumnRole::value) continue;
      const std::string_view name = file().name(layout_.headings[column]);
      layout_.samples_in_columns ? spool_.names.append(name) : void(contents_.bin_names.names.emplace_back(name));
    }
    if (layout_.samples_in_columns && !options_.labels.empty() && spool_.labels.appended() == 0) {
      throw InputError(fmt::format("{} has its samples in columns, and no line {}; give the labels to `{}labels_file`",
                                   options_.path, shown(options_.labels), options_.setting_prefix));
    }
  }

  void check_names() const {
    for (const std::string_view field : reader_.fields()) file().name(field);
  }

  void check_comment() const {
    const auto fields = reader_.fields();
    if (fields.size() != layout_.roles.size()) return;
    for (size_t column = 1; column < fields.size(); ++column) {
      if (layout_.roles[column] == ColumnRole::value && !parse_cell(fields[column])) return;
    }
    file().fail(shown(fields[0]) + " could start a comment or a row; delete the line, or quote or correct that cell");
  }

  void check_width() const {
    const auto fields = reader_.fields();
    size_t needed = layout_.roles.size(), filled = fields.size();
    while (layout_.roles[needed - 1] == ColumnRole::text || layout_.roles[needed - 1] == ColumnRole::description) {
      --needed;
    }
    while (fields[filled - 1].empty()) --filled;
    if (fields.size() >= needed && filled <= layout_.roles.size()) return;
    file().fail(fmt::format("the table has {} columns, and this line, which starts with {}, has {}; {}",
                            layout_.roles.size(), shown(fields[0]), fields.size(),
                            filled > layout_.roles.size() ? "quote text that holds the separator"
                            : file().line_was_ended()     ? "complete the line, or start it with '#'"
                                                          : "the file may be truncated"));
  }

  [[noreturn]] void refuse_cell(size_t column, const std::string& fault) const {
    throw InputError(fmt::format("{}, line {}, {}: {}. If the column holds no counts, give `{}skip_columns` {}",
                                 options_.path, file().line_number(), layout_.column_name(column), fault,
                                 options_.setting_prefix, column + 1));
  }

  void read_values(Range columns, double* values) {
    const auto fields = reader_.fields();
    bool small_counts = false;
    for (int64_t column = columns.first; column < columns.end; ++column) {
      const std::string_view cell = fields[column];
      if (const int count = read_small_count(cell); count >= 0) {
        small_counts = true;
        *values++ = count;
      } else {
        *values++ = read_value(column, cell);
      }
    }
    if (small_counts) marks_.add_whole_number();
  }

  double read_value(size_t column, std::string_view cell) {
    double value = read_short_decimal(cell);
    if (value < 0) {
      const auto parsed = parse_cell(cell);
      if (options_.are_points && is_missing(cell))
        refuse_cell(column, "a value is missing; fill it in, or remove the row");
      if (!parsed || (*parsed < 0 && !options_.are_points))
        refuse_cell(column, fault_of_count(parsed ? label_of_number(*parsed) : cell));
      value = *parsed;
    }
    marks_.add(cell, file());
    return value;
  }

  void read_line() {
    check_width();
    const auto fields = reader_.fields();
    if (layout_.samples_in_columns && !options_.labels.empty() && fields[0] == options_.labels) return read_labels();
    if (lines_ == 0 && options_.portion.index == 0 && holds_only_words()) return skip_metadata();
    std::optional<std::string_view> name;
    std::optional<std::string> label, description;
    double* next_value = values_.data();
    for (const Range run : runs_) {
      const size_t column = run.first;
      const std::string_view cell = column < fields.size() ? fields[column] : std::string_view();
      switch (layout_.roles[column]) {
        case ColumnRole::value:
          read_values(run, next_value);
          next_value += run.size();
          break;
        case ColumnRole::name:
          name = file().name(cell);
          break;
        case ColumnRole::label:
          label = label_of_cell(file().name(cell));
          break;
        case ColumnRole::description:
          append_rank(description ? *description : description.emplace(), is_missing(cell) ? "" : cell);
          break;
        case ColumnRole::text:
          if (starts_like_number(cell)) refuse_cell(column, shown(cell) + " is below text or empty cells");
          break;
        case ColumnRole::skipped:
          break;
      }
    }
    if (is_total(name.value_or(fields[0])) || is_total(fields[0])) {
      contents_.warnings.push_back(
          fmt::format("{}: line {} is the sum of those above, and is left out", options_.path, file().line_number()));
      return;
    }
    kernels::add_scaled(sums_, 1, values_);
    if (layout_.samples_in_columns) {
      check_shape(options_.path, static_cast<int64_t>(values_.size()), lines_ + 1);
      spool_.add_column(lines_, {values_});
      if (name) contents_.bin_names.names.emplace_back(*name);
      if (description) contents_.bin_names.descriptions.emplace_back(file().name(*description));
    } else {
      spool_.add_row({values_});
      if (name) spool_.names.append(last_name_ = *name);
      if (label) spool_.labels.append(*label);
      if (!layout_.facts.empty()) spool_.add_facts(cells_at(layout_.facts));
    }
    ++lines_;
  }

  std::vector<std::string> cells_at(std::span<const size_t> columns) const {
    const auto fields = reader_.fields();
    std::vector<std::string> cells;
    for (const size_t column : columns) cells.emplace_back(column < fields.size() ? fields[column] : "");
    return cells;
  }

  bool holds_only_words() const {
    const auto fields = reader_.fields();
    size_t words = 0;
    for (size_t column = 0; column < std::min(fields.size(), layout_.roles.size()); ++column) {
      if (layout_.roles[column] != ColumnRole::value || is_missing(fields[column])) continue;
      if (starts_like_number(fields[column])) return false;
      ++words;
    }
    return words > 1;
  }

  void skip_metadata() {
    const std::string name = shown(reader_.fields()[0]);
    if (!layout_.samples_in_columns) {
      file().fail(fmt::format(
          "{} holds words, like metadata of the columns; if samples are the columns, give `{}transpose`, or else "
          "remove the line",
          name, options_.setting_prefix));
    }
    contents_.facts.emplace_back(file().name(reader_.fields()[0]));
    facts_of_columns_.resize(values_.size());
    for (size_t column = 0, sample = 0; column < layout_.roles.size(); ++column) {
      if (layout_.roles[column] == ColumnRole::value)
        facts_of_columns_[sample++].emplace_back(reader_.fields()[column]);
    }
    contents_.warnings.push_back(
        fmt::format("{}: line {} ({}) holds words, and is left out as metadata; `{}labels` names the labels",
                    options_.path, file().line_number(), name, options_.setting_prefix));
  }

  void read_labels() {
    if (options_.portion.index > 0) require_whole_file(options_.portion);
    if (spool_.labels.appended() > 0) file().fail("a second line holds the labels; remove one");
    for (size_t column = 0; column < layout_.roles.size(); ++column) {
      if (layout_.roles[column] != ColumnRole::value) continue;
      spool_.labels.append(label_of_cell(file().name(reader_.fields()[column])));
    }
  }

  bool is_total(std::string_view name) const {
    if (!names_total(name)) return false;
    require_whole_file(options_.portion);
    if (lines_ < 2) return false;
    return std::ranges::equal(values_, sums_,
                              [](double value, double sum) { return std::abs(value - sum) <= 0.01 * std::abs(sum); });
  }

  Spool& spool_;
  const ReadOptions& options_;
  TableLayout layout_;
  RecordReader reader_;
  DecimalMarks marks_;
  Contents contents_;
  std::vector<Range> runs_;  // of columns: neighbouring values together, and every other column alone
  std::vector<double> values_, sums_;
  std::vector<std::vector<std::string>> facts_of_columns_;  // from the lines of words above the counts
  std::string last_name_;
  int64_t lines_ = 0;
};

}  // namespace

Contents read_table(Spool& spool, const ReadOptions& options) {
  const TableLayout layout = find_layout(options);
  if (layout.long_columns || layout.roles.size() == 1) require_whole_file(options.portion);
  if (layout.long_columns) return read_long_table(spool, options, layout);
  TableReader reader(spool, options, layout);
  Contents contents = reader.read();
  // Some tools show themselves only by the tallies at the end of the file.
  const KnownLayout* late =
      options.as_is || layout.known != nullptr ? nullptr : layout_of_bins({&reader.last_name(), 1});
  if (late == nullptr) return contents;
  require_whole_file(options.portion);
  spool.clear();
  return TableReader(spool, options, find_layout(options, late)).read();
}

}  // namespace aitch
