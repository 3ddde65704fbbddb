#include "table/formats/table_layout.hpp"

#include <cmath>
#include <set>

#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/known_layouts.hpp"
#include "table/formats/pattern.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

/// Works the layout out from the first lines. Wherever it guesses, it warns; where a guess would be rash, it refuses.
class LayoutFinder {
 public:
  explicit LayoutFinder(const ReadOptions& options) : options_(options) {}

  TableLayout find(const KnownLayout* known) {
    layout_.known = known;
    data_ = find_header(options_, layout_);
    width_ = layout_.roles.size();
    const int64_t first_number = data_[0].number;
    if (!options_.as_is && layout_.known == nullptr && take_as_long()) return std::move(layout_);
    find_orientation();
    if (layout_.samples_in_columns && !options_.labels.empty()) {
      std::erase_if(data_, [&](const TableLine& line) { return line[0] == options_.labels; });
    }
    take_chosen_columns();
    if (layout_.known_by_header) follow_known_layout();
    if (!options_.as_is && !has(ColumnRole::name)) skip_row_numbers();
    if (!has(ColumnRole::name)) find_names();
    if (!layout_.samples_in_columns) find_labels();
    find_text_columns();
    find_total_column();
    if (value_columns().empty()) fail(first_number, "no column holds plain numbers; give a table of counts");
    if (!options_.are_points) refuse_if_long(first_number);
    doubt_orientation();
    doubt_first_column();
    doubt_numbers_among_text();
    return std::move(layout_);
  }

 private:
  [[noreturn]] void fail(int64_t line, std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}", options_.path, line, cause));
  }
  void warn(std::string_view text) { layout_.warnings.push_back(fmt::format("{}: {}", options_.path, text)); }
  bool headed() const { return !layout_.headings.empty(); }
  bool has(ColumnRole role) const { return std::ranges::count(layout_.roles, role) > 0; }

  std::vector<size_t> value_columns() const {
    std::vector<size_t> columns;
    for (size_t column = 0; column < width_; ++column) {
      if (layout_.roles[column] == ColumnRole::value) columns.push_back(column);
    }
    return columns;
  }

  void note(std::string_view text) { layout_.notes.push_back(fmt::format("{}: {}", options_.path, text)); }

  bool take_as_long() {
    const std::optional<LongColumns> columns = find_long_columns(layout_.headings, data_);
    if (!columns) return false;
    take_chosen_columns();
    for (const size_t column : {columns->sample, columns->bin, columns->count}) {
      if (layout_.roles[column] == ColumnRole::value) continue;
      layout_.roles.assign(width_, ColumnRole::value);  // the user has another use for it
      layout_.facts.clear();
      return false;
    }
    std::vector<std::string> others;
    for (const size_t column : value_columns()) {
      if (column == columns->sample || column == columns->bin || column == columns->count) continue;
      if (names_labels(layout_.headings[column]) && !has(ColumnRole::label)) {
        layout_.roles[column] = ColumnRole::label;
      } else if (!layout_.headings[column].empty()) {
        others.push_back(layout_.headings[column]);
      }
    }
    note(fmt::format(
        "it is read as a long table, with samples in {}, bins in {} and counts in {}{}; `as_is` switches this off",
        shown(layout_.headings[columns->sample]), shown(layout_.headings[columns->bin]),
        shown(layout_.headings[columns->count]), others.empty() ? "" : ", and without " + shown(others)));
    layout_.long_columns = columns;
    return true;
  }

  void refuse_if_long(int64_t line) const {
    if (layout_.samples_in_columns || value_columns().size() > 1 || !has(ColumnRole::name) || !has(ColumnRole::text))
      return;
    fail(line,
         "there is one column of numbers; if this is a long table, with a line for each sample and bin, head its "
         "columns 'sample', 'bin' and 'count'");
  }

  void find_orientation() {
    if (!options_.as_is && layout_.known == nullptr) {
      std::vector<std::string> names;
      for (const TableLine& line : data_) names.emplace_back(line[0]);
      layout_.known = layout_of_bins(names);
    }
    layout_.fixed_sides = (layout_.known != nullptr && layout_.known->samples_in_columns) ||
                          std::ranges::any_of(layout_.headings, names_bins);
    layout_.samples_in_columns = options_.transpose || layout_.fixed_sides;
  }

  void follow_known_layout() {
    const KnownLayout& known = *layout_.known;
    const Pattern names(known.names), descriptions(known.descriptions), others(known.other_columns);
    for (const size_t column : value_columns()) {
      const std::string heading = plain_word(layout_.headings[column]);
      if (!has(ColumnRole::name) && (*known.names == 0 ? column == 0 : names.matches(heading))) {
        layout_.roles[column] = ColumnRole::name;
      } else if (descriptions.matches(heading)) {
        layout_.roles[column] = ColumnRole::description;
      } else if (others.matches(heading)) {
        layout_.roles[column] = ColumnRole::skipped;
        layout_.other_columns.push_back(layout_.headings[column]);
      }
    }
  }

  /// As R, pandas and MALLET write them before the real names.
  void skip_row_numbers() {
    if (width_ < 3 || data_.size() < 2 || layout_.roles[0] != ColumnRole::value ||
        layout_.roles[1] != ColumnRole::value)
      return;
    if (!holds_words(1) || any_cell(data_, 0, [](auto cell) { return !parse_index(cell); })) return;
    if (headed()) {
      const std::string& heading = layout_.headings[1];
      const bool names = names_samples(heading) || names_bins(heading) || suggests_bins(heading);
      if (!names || !is_one_of(layout_.headings[0], {"", "unnamed0", "x"})) return;
    } else {
      std::set<std::string_view> names;
      const int64_t first = *parse_index(data_[0][0]);
      for (const TableLine& line : data_) {
        if (first > 1 || parse_index(line[0]) != first + std::ssize(names) || !names.insert(line[1]).second) return;
      }
    }
    layout_.roles[0] = ColumnRole::skipped;
    layout_.roles[1] = ColumnRole::name;
    note("column 1 numbers the lines and is left out, and column 2 names them; `as_is` switches this off");
  }

  /// By heading, or by number from 1.
  size_t chosen_column(const std::string& name, const char* option) const {
    const size_t column = find_heading(layout_.headings, name);
    if (column < layout_.headings.size()) return column;
    if (const auto number = parse_index(name); number && *number >= 1 && *number <= width_) return *number - 1;
    throw InputError(fmt::format("{} has no column {} for `{}{}`; give a number from 1 to {}{}", options_.path,
                                 shown(name), options_.setting_prefix, option, width_,
                                 headed() ? ", or one of " + shown(layout_.headings, 20) : ""));
  }

  void keep_as_fact(size_t column) {
    if (!layout_.samples_in_columns && headed() && !layout_.headings[column].empty()) layout_.facts.push_back(column);
  }

  void take_chosen_columns() {
    for (const std::string& name : options_.skip_columns) {
      const size_t column = chosen_column(name, "skip_columns");
      if (std::exchange(layout_.roles[column], ColumnRole::skipped) == ColumnRole::value) keep_as_fact(column);
    }
    if (options_.labels.empty() || layout_.samples_in_columns) return;
    layout_.roles[chosen_column(options_.labels, "labels")] = ColumnRole::label;
  }

  bool holds_words(size_t column) const {
    return !any_cell(data_, column, is_all_numeric) &&
           any_cell(data_, column, [](auto cell) { return !is_missing(cell); });
  }

  void find_names() {
    const std::vector<size_t> free = value_columns();
    if (free.empty()) return;
    const auto announces_names = [&](size_t column) {
      if (!headed()) return false;
      const std::string& heading = layout_.headings[column];
      // Among word counts, "name" and "id" are bins like any other.
      if (column > 0) return names_bins(heading) || (names_samples(heading) && holds_words(column));
      return names_samples(heading) || names_bins(heading) ||
             (heading.empty() && any_cell(data_, 0, [](auto cell) { return !cell.empty(); })) ||
             (layout_.samples_in_columns && suggests_bins(heading));
    };
    auto found = std::ranges::find_if(free, announces_names);
    if (found == free.end() && holds_words(free[0]) && !(headed() && names_labels(layout_.headings[free[0]]))) {
      found = free.begin();
    }
    if (found != free.end()) layout_.roles[*found] = ColumnRole::name;
  }

  void find_labels() {
    const std::vector<size_t> free = value_columns();
    for (const size_t column : free) {
      if (!headed() || !names_labels(layout_.headings[column])) continue;
      const bool words = holds_words(column);
      if (!words && column != free.front() && column != free.back()) continue;
      const bool first = !has(ColumnRole::label);
      layout_.roles[column] = first ? ColumnRole::label : ColumnRole::skipped;
      if (words && first) continue;
      warn(fmt::format("{} is taken as labels, not as a bin; rename it if it is a bin", layout_.column_name(column)));
    }
  }

  void find_text_columns() {
    const bool has_taxonomy = std::ranges::any_of(layout_.headings, names_taxonomy);
    std::vector<std::string> left_out;
    for (const size_t column : value_columns()) {
      const std::string heading = headed() ? layout_.headings[column] : "";
      const bool taxonomy = names_taxonomy(heading);
      if (any_cell(data_, column, starts_like_number) && !(taxonomy && layout_.samples_in_columns)) continue;
      const bool blank = !any_cell(data_, column, [](auto cell) { return !cell.empty(); });
      if (layout_.samples_in_columns && (has_taxonomy ? taxonomy : holds_words(column))) {
        layout_.roles[column] = ColumnRole::description;
        if (!taxonomy) warn(layout_.column_name(column) + " holds text, and is taken to describe the bins");
        continue;
      }
      layout_.roles[column] = ColumnRole::text;
      keep_as_fact(column);
      if (!blank || !heading.empty()) left_out.push_back(heading.empty() ? std::to_string(column + 1) : heading);
    }
    if (left_out.empty()) return;
    warn(fmt::format(
        "left out for holding no numbers: column{} {}{}", left_out.size() > 1 ? "s" : "", shown(left_out),
        has(ColumnRole::label) ? "" : fmt::format("; `{}labels` names the labels", options_.setting_prefix)));
  }

  void find_total_column() {
    const std::vector<size_t> columns = value_columns();
    if (!headed() || columns.size() < 3) return;
    for (const size_t total : {columns.front(), columns.back()}) {
      const auto adds_up = [&](const TableLine& line) {
        double sum = 0;
        for (const size_t column : columns) sum += parse_cell(line[column]).value_or(0);
        return std::abs(sum - 2 * parse_cell(line[total]).value_or(0)) <= 0.005 * sum;
      };
      if (!names_total(layout_.headings[total]) || !std::ranges::all_of(data_, adds_up)) continue;
      layout_.roles[total] = ColumnRole::skipped;
      warn(layout_.column_name(total) + " is the sum of the others, and is left out");
    }
  }

  void doubt_orientation() {
    if (layout_.samples_in_columns || !headed()) return;
    for (const size_t column : {size_t{0}, width_ - 1}) {
      const std::string& heading = layout_.headings[column];
      if (layout_.roles[column] == ColumnRole::value || !(suggests_bins(heading) || names_taxonomy(heading))) continue;
      return warn(fmt::format(
          "each line is read as a sample, but {} suggests bins; if samples are the columns, give `{}transpose`",
          layout_.column_name(column), options_.setting_prefix));
    }
  }

  void doubt_first_column() {
    if (layout_.known_by_header) return;
    const size_t column = value_columns()[0];
    const auto falls = [&](const TableLine& above, const TableLine& below) {
      return parse_cell(below[column]).value_or(0) <= parse_cell(above[column]).value_or(0);
    };
    const bool rising = data_.size() >= 8 && std::ranges::adjacent_find(data_, falls) == data_.end();
    const std::string heading = headed() ? layout_.headings[column] : "";
    if (!rising && !heading.ends_with("ID") && !heading.ends_with("_id")) return;
    warn(fmt::format(
        "{} is read as counts, but looks like a numbering; if it is one, head it 'id' or give `{}skip_columns` {}",
        layout_.column_name(column), options_.setting_prefix, column + 1));
  }

  /// Counts stand together, so a few numbers that text parts from them are likely to be metadata too.
  void doubt_numbers_among_text() {
    std::vector<std::vector<size_t>> blocks(1);
    for (size_t column = 0; column < width_; ++column) {
      const ColumnRole role = layout_.roles[column];
      if (role == ColumnRole::value) {
        blocks.back().push_back(column);
      } else if (role != ColumnRole::skipped && role != ColumnRole::name && holds_words(column)) {
        blocks.emplace_back();
      }
    }
    const size_t widest = std::ranges::max_element(blocks, {}, [](const auto& block) { return block.size(); })->size();
    std::vector<std::string> strays;
    for (const std::vector<size_t>& block : blocks) {
      if (4 * block.size() > widest) continue;
      for (const size_t column : block)
        strays.push_back(headed() ? layout_.headings[column] : std::to_string(column + 1));
    }
    if (strays.empty()) return;
    warn(fmt::format(
        "read as counts, though text parts them from the rest: column{} {}; leave out metadata with `{}skip_columns`",
        strays.size() > 1 ? "s" : "", shown(strays), options_.setting_prefix));
  }

  const ReadOptions& options_;
  TableLayout layout_;
  size_t width_ = 0;
  std::vector<TableLine> data_;
};

}  // namespace

std::string TableLayout::column_name(size_t column) const {
  if (column >= headings.size() || headings[column].empty()) return fmt::format("column {}", column + 1);
  return fmt::format("column {} ({})", column + 1, shown(headings[column]));
}

TableLayout find_layout(const ReadOptions& options, const KnownLayout* known) {
  return LayoutFinder(options).find(known);
}

std::optional<double> parse_cell(std::string_view cell) {
  if (const auto value = parse_number(cell)) return value;
  const size_t comma = cell.find(',');
  if (comma == std::string_view::npos) return std::nullopt;
  std::string pointed(cell);
  pointed[comma] = '.';
  return parse_number(pointed);
}

bool starts_like_number(std::string_view cell) {
  for (const std::string_view sign : {"\u20AC", "\u00A3", "\u2212"}) {  // euro, pound, minus
    if (cell.starts_with(sign)) cell.remove_prefix(sign.size());
  }
  const size_t first = cell.find_first_not_of("+-.,$(<>~' ");
  return first != std::string_view::npos && is_digit(cell[first]);
}

bool is_all_numeric(std::string_view cell) {
  return parse_cell(cell) || (starts_like_number(cell) &&
                              cell.find_first_not_of("0123456789.,' %$\xC2\xA0\xE2\x80\xAF") == std::string_view::npos);
}

bool names_total(std::string_view cell) {
  return is_one_of(cell, {"total", "totals", "grandtotal", "sum", "all", "summe", "gesamt"});
}

}  // namespace aitch
