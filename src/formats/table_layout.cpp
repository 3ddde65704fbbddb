#include "formats/table_layout.hpp"

#include <cmath>
#include <functional>

#include <fmt/core.h>

#include "core/error.hpp"
#include "formats/text.hpp"

namespace aitch {
namespace {

struct Line {
  int64_t number = 0;
  bool comment = false;
  std::vector<std::string> cells;

  std::string_view operator[](size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view();
  }
  size_t filled() const { return cells.size() - std::ranges::count(cells, ""); }
};

/// Only digits and what groups them: stricter than starts_like_number, as samples have names like "12B".
bool is_all_numeric(std::string_view cell) {
  return parse_cell(cell) || (starts_like_number(cell) &&
                              cell.find_first_not_of("0123456789.,' %$\xC2\xA0\xE2\x80\xAF") == std::string_view::npos);
}

bool has_digit(std::string_view cell) { return std::ranges::any_of(cell, is_digit); }

bool names_taxonomy(std::string_view heading) { return is_one_of(heading, {"taxonomy", "taxon", "consensuslineage"}); }

/// Weaker than names_bins: the table is not turned round for it.
bool suggests_bins(std::string_view heading) {
  return is_one_of(heading, {"gene", "genes", "geneid", "genename", "feature", "otu", "asv", "bin", "word", "term"});
}

/// Works the layout out from the first lines. Wherever it guesses, it warns; where a guess would be rash, it refuses.
class LayoutFinder {
 public:
  explicit LayoutFinder(const ReadOptions& options) : options_(options) {}

  TableLayout find() {
    const Dialect dialect = find_dialect(options_.path, true);
    layout_.separator = dialect.separator;
    width_ = dialect.width;
    read_first_lines();
    find_header();
    const int64_t first_number = data_[0].number;
    layout_.samples_in_columns = options_.transpose || std::ranges::any_of(layout_.headings, names_bins);
    if (layout_.samples_in_columns && !options_.labels.empty()) {
      std::erase_if(data_, [&](const Line& line) { return line[0] == options_.labels; });
    }
    layout_.roles.assign(width_, ColumnRole::value);
    take_chosen_columns();
    find_names();
    if (!layout_.samples_in_columns) find_labels();
    find_text_columns();
    find_total_column();
    if (value_columns().empty()) fail(first_number, "no column holds plain numbers; give a table of counts");
    doubt_orientation();
    doubt_first_column();
    return std::move(layout_);
  }

 private:
  [[noreturn]] void fail(int64_t line, std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}", options_.path, line, cause));
  }
  void warn(std::string_view text) { layout_.warnings.push_back(fmt::format("{}: {}", options_.path, text)); }
  bool headed() const { return !layout_.headings.empty(); }
  bool has(ColumnRole role) const { return std::ranges::count(layout_.roles, role) > 0; }

  template <class Test>
  bool any_cell(size_t column, Test test, size_t from_line = 0) const {
    return std::any_of(data_.begin() + std::min(from_line, data_.size()), data_.end(),
                       [&](const Line& line) { return static_cast<bool>(test(line[column])); });
  }

  std::vector<size_t> value_columns() const {
    std::vector<size_t> columns;
    for (size_t column = 0; column < width_; ++column) {
      if (layout_.roles[column] == ColumnRole::value) columns.push_back(column);
    }
    return columns;
  }

  void read_first_lines() {
    RecordReader reader(options_.path, layout_.separator);
    for (size_t cells = 0; data_.size() < 200 && (data_.size() < 4 || cells < (1 << 18)) && reader.next();) {
      Line line{reader.file().line_number(), reader.is_comment(), {reader.fields().begin(), reader.fields().end()}};
      cells += line.cells.size();
      if (!data_.empty()) {
        if (!line.comment) data_.push_back(std::move(line));
      } else if (line.comment) {
        if (!line[0].starts_with("#q2:") && !(comment_ && names_bins((*comment_)[0]))) comment_ = std::move(line);
      } else if (is_title(line)) {
        layout_.first_data_line = line.number + 1;
        if (line[0].starts_with("sep=")) continue;
        if (!title_ || line.filled() > 1) title_ = std::move(line);
      } else {
        data_.push_back(std::move(line));
      }
    }
    if (data_.empty() && comment_) fail(comment_->number, "no rows of numbers follow this line");
    if (width_ < 2 || data_.empty()) {
      throw InputError(fmt::format(
          "{} is in no format that aitch reads: as a table, it lacks rows of two or more values, separated by commas, "
          "semicolons, tabs or spaces",
          options_.path));
    }
  }

  bool is_title(const Line& line) const {
    return line.filled() < 2 || line.cells.size() + 1 < width_ || (2 * line.filled() < width_ && !has_number(line));
  }

  static bool has_number(const Line& line) {
    return std::ranges::any_of(line.cells, [](std::string_view cell) { return parse_cell(cell).has_value(); });
  }

  void find_header() {
    if (comment_ && layout_.separator == ' ' && (*comment_)[0] == "#") comment_->cells.erase(comment_->cells.begin());
    const bool commented = comment_ && comment_->cells.size() == width_ && options_.header != "no";
    const bool from_qiime = commented && (names_bins((*comment_)[0]) || names_samples((*comment_)[0]));
    if (!from_qiime && (options_.header == "yes" || (options_.header == "auto" && starts_with_header()))) {
      take_header(data_[0]);
      data_.erase(data_.begin());
    } else if (from_qiime || (commented && !has_number(*comment_))) {  // or as numpy.savetxt writes it
      take_header(*comment_);
    }
    if (!title_) return;
    if (!headed() && (title_->filled() > 1 || has_number(*title_))) {
      fail(title_->number, fmt::format("there are {} values here, and {} columns in the lines below; complete or "
                                       "remove the line",
                                       title_->filled(), width_));
    }
    warn(fmt::format("line {} ({}) is left out as a title", title_->number, shown((*title_)[0])));
  }

  void take_header(const Line& line) {
    if (!line.comment && data_.size() == 1) fail(line.number, "there is a header, but no rows of numbers follow it");
    std::vector<std::string>& headings = layout_.headings = line.cells;
    if (line.comment && !names_bins(headings[0]))
      headings[0] = trimmed(std::string_view(headings[0]).substr(headings[0].starts_with('#')));
    if (headings.size() + 1 == width_ && any_cell(width_ - 1, [](auto cell) { return !cell.empty(); })) {
      headings.insert(headings.begin(), "");  // R gives the row names no heading
    }
    while (headings.size() > width_ && headings.back().empty()) headings.pop_back();
    if (headings.size() > width_) {
      fail(line.number,
           fmt::format("the header has {} columns, and the lines below {}; make them agree", headings.size(), width_));
    }
    headings.resize(width_);
    layout_.first_data_line = std::max(layout_.first_data_line, line.number + 1);
  }

  bool starts_with_header() {
    const Line& first = data_[0];
    if (names_samples(first[0]) || names_bins(first[0]) || suggests_bins(first[0]) || !has_number(first)) return true;
    const bool names_below = !any_cell(0, is_all_numeric, 1);
    if (names_below && (first[0].empty() || first.cells.size() + 1 == width_)) return true;
    std::vector<double> numbers;
    size_t words = 0;
    for (size_t column = 0; column < width_; ++column) {
      if (const auto number = parse_cell(first[column])) {
        numbers.push_back(*number);
      } else if (!is_missing(first[column]) && !is_all_numeric(first[column]) && any_cell(column, parse_cell, 1)) {
        ++words;
      }
    }
    if (words >= numbers.size() || names_labels(first[0]) || names_labels(first.cells.back()) ||
        names_taxonomy(first.cells.back()))
      return true;
    const bool rising = std::ranges::adjacent_find(numbers, std::greater_equal()) == numbers.end();
    const bool counting = rising && numbers[0] <= 1 && numbers.back() == numbers[0] + (numbers.size() - 1.0);
    if (counting && first[0].empty() && numbers[0] == 0) return true;  // as pandas writes an array
    if (counting && numbers.size() >= 8) {
      warn(fmt::format("line {} numbers the columns, and is taken as the header; if it is data, give `{}header` no",
                       first.number, options_.setting_prefix));
      return true;
    }
    const size_t suspicious = counting && numbers[0] == 0 ? 3 : parse_cell(first[0]) ? 8 : 5;
    // Such as "patient" above "P01" and "P02".
    const bool odd_name =
        names_below && data_.size() > 2 && !has_digit(first[0]) && !any_cell(0, std::not_fn(has_digit), 1);
    if (words > 0 || odd_name || first[0].empty() || (rising && numbers.size() >= suspicious)) {
      fail(first.number,
           fmt::format("this line could be data or the columns' names; give `{0}header` yes or `{0}header` no",
                       options_.setting_prefix));
    }
    return false;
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

  void take_chosen_columns() {
    for (const std::string& name : options_.skip_columns) {
      layout_.roles[chosen_column(name, "skip_columns")] = ColumnRole::skipped;
    }
    if (options_.labels.empty() || layout_.samples_in_columns) return;
    layout_.roles[chosen_column(options_.labels, "labels")] = ColumnRole::label;
  }

  bool holds_words(size_t column) const {
    return !any_cell(column, is_all_numeric) && any_cell(column, [](auto cell) { return !is_missing(cell); });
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
             (heading.empty() && any_cell(0, [](auto cell) { return !cell.empty(); })) ||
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
      if (any_cell(column, starts_like_number) && !(taxonomy && layout_.samples_in_columns)) continue;
      const bool blank = !any_cell(column, [](auto cell) { return !cell.empty(); });
      if (layout_.samples_in_columns && (has_taxonomy ? taxonomy : holds_words(column))) {
        layout_.roles[column] = ColumnRole::description;
        if (!taxonomy) warn(layout_.column_name(column) + " holds text, and is taken to describe the bins");
        continue;
      }
      layout_.roles[column] = ColumnRole::text;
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
      const auto adds_up = [&](const Line& line) {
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
    const size_t column = value_columns()[0];
    const auto falls = [&](const Line& above, const Line& below) {
      return parse_cell(below[column]).value_or(0) <= parse_cell(above[column]).value_or(0);
    };
    const bool rising = data_.size() >= 8 && std::ranges::adjacent_find(data_, falls) == data_.end();
    const std::string heading = headed() ? layout_.headings[column] : "";
    if (!rising && !heading.ends_with("ID") && !heading.ends_with("_id")) return;
    warn(fmt::format(
        "{} is read as counts, but looks like a numbering; if it is one, head it 'id' or give `{}skip_columns` {}",
        layout_.column_name(column), options_.setting_prefix, column + 1));
  }

  const ReadOptions& options_;
  TableLayout layout_;
  size_t width_ = 0;
  std::optional<Line> comment_, title_;  // above the table
  std::vector<Line> data_;
};

}  // namespace

std::string TableLayout::column_name(size_t column) const {
  if (column >= headings.size() || headings[column].empty()) return fmt::format("column {}", column + 1);
  return fmt::format("column {} ({})", column + 1, shown(headings[column]));
}

TableLayout find_layout(const ReadOptions& options) { return LayoutFinder(options).find(); }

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

bool names_total(std::string_view cell) {
  return is_one_of(cell, {"total", "totals", "grandtotal", "sum", "all", "summe", "gesamt"});
}

}  // namespace aitch
