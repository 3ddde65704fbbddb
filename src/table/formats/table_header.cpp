// Where a table starts, and which line names its columns.
#include <functional>

#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/known_layouts.hpp"
#include "table/formats/table_layout.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

bool has_digit(std::string_view cell) { return std::ranges::any_of(cell, is_digit); }

class HeaderFinder {
 public:
  HeaderFinder(const ReadOptions& options, TableLayout& layout) : options_(options), layout_(layout) {}

  std::vector<TableLine> find() {
    const Dialect dialect = find_dialect(options_.path, true);
    layout_.separator = dialect.separator;
    width_ = dialect.width;
    read_first_lines();
    choose_header();
    layout_.roles.assign(width_, ColumnRole::value);
    return std::move(data_);
  }

 private:
  [[noreturn]] void fail(int64_t line, std::string_view cause) const {
    throw InputError(fmt::format("{}, line {}: {}", options_.path, line, cause));
  }
  void warn(std::string_view text) { layout_.warnings.push_back(fmt::format("{}: {}", options_.path, text)); }
  bool headed() const { return !layout_.headings.empty(); }

  void read_first_lines() {
    RecordReader reader(options_.path, layout_.separator);
    for (size_t cells = 0; data_.size() < 200 && (data_.size() < 4 || cells < (1 << 18)) && reader.next();) {
      TableLine line{
          reader.file().line_number(), reader.is_comment(), {reader.fields().begin(), reader.fields().end()}};
      if (cells == 0) first_cell_ = line[0];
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
    if ((width_ < 2 && !options_.are_points) || data_.empty()) {
      throw InputError(fmt::format(
          "{} is in no format that aitch reads: as a table, it lacks rows of two or more values, separated by commas, "
          "semicolons, tabs or spaces",
          options_.path));
    }
  }

  bool is_title(const TableLine& line) const {
    if (width_ == 1 && options_.are_points) return false;
    return line.filled() < 2 || line.cells.size() + 1 < width_ || (2 * line.filled() < width_ && !has_number(line));
  }

  static bool has_number(const TableLine& line) {
    return std::ranges::any_of(line.cells, [](std::string_view cell) { return parse_cell(cell).has_value(); });
  }

  void choose_header() {
    if (!options_.as_is && take_known_header()) return;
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
    warn_of_title();
  }

  void warn_of_title() {
    if (title_) warn(fmt::format("line {} ({}) is left out as a title", title_->number, shown((*title_)[0])));
  }

  /// A layout that is known by its first line may have one more, of sizes, above its header.
  bool take_known_header() {
    std::vector<TableLine> candidates(data_.begin(), data_.begin() + std::min<ptrdiff_t>(std::ssize(data_), 2));
    if (comment_) candidates.push_back(*comment_);
    if (comment_ && layout_.separator == ' ' && (*comment_)[0] == "#" && comment_->cells.size() > 1) {
      std::vector<std::string>& cells = candidates.back().cells;
      cells.erase(cells.begin());
      cells[0].insert(0, "#");
    }
    for (const TableLine& line : candidates) {
      const KnownLayout* known = layout_of_header(first_cell_, line.cells);
      if (known == nullptr) continue;
      if (*known->refusal != 0) {
        throw InputError(
            fmt::format("{} is {}, which aitch does not read: {}", options_.path, known->name, known->refusal));
      }
      const bool has_preamble = *known->first_line != 0;
      if (options_.header == "no" || (line.number > data_[0].number && !has_preamble)) continue;
      if (line.comment && line.cells.size() != width_) continue;
      std::erase_if(data_, [&](const TableLine& above) { return above.number < line.number; });
      take_header(line);
      if (!line.comment) data_.erase(data_.begin());
      if (!has_preamble) warn_of_title();
      layout_.known = known;
      return layout_.known_by_header = true;
    }
    return false;
  }

  void take_header(const TableLine& line) {
    if (!line.comment && data_.size() == 1) fail(line.number, "there is a header, but no rows of numbers follow it");
    std::vector<std::string>& headings = layout_.headings = line.cells;
    if (line.comment && !names_bins(headings[0]))
      headings[0] = trimmed(std::string_view(headings[0]).substr(headings[0].starts_with('#')));
    if (headings.size() + 1 == width_ && any_cell(data_, width_ - 1, [](auto cell) { return !cell.empty(); })) {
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
    const TableLine& first = data_[0];
    if (names_samples(first[0]) || names_bins(first[0]) || suggests_bins(first[0]) || !has_number(first)) return true;
    const bool names_below = !any_cell(data_, 0, is_all_numeric, 1);
    if (names_below && (first[0].empty() || first.cells.size() + 1 == width_)) return true;
    std::vector<double> numbers;
    size_t words = 0;
    for (size_t column = 0; column < width_; ++column) {
      if (const auto number = parse_cell(first[column])) {
        numbers.push_back(*number);
      } else if (!is_missing(first[column]) && !is_all_numeric(first[column]) &&
                 any_cell(data_, column, parse_cell, 1)) {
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
        names_below && data_.size() > 2 && !has_digit(first[0]) && !any_cell(data_, 0, std::not_fn(has_digit), 1);
    if (words > 0 || odd_name || first[0].empty() || (rising && numbers.size() >= suspicious)) {
      fail(first.number,
           fmt::format("this line could be data or the columns' names; give `{0}header` yes or `{0}header` no",
                       options_.setting_prefix));
    }
    return false;
  }

  const ReadOptions& options_;
  TableLayout& layout_;
  size_t width_ = 0;
  std::string first_cell_;                    // of the file
  std::optional<TableLine> comment_, title_;  // above the table
  std::vector<TableLine> data_;
};

}  // namespace

std::vector<TableLine> find_header(const ReadOptions& options, TableLayout& layout) {
  return HeaderFinder(options, layout).find();
}

}  // namespace aitch
