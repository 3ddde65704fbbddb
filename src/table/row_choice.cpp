#include "table/row_choice.hpp"

#include <cmath>
#include <unordered_map>

#include <fmt/core.h>

#include "table/factor.hpp"
#include "table/formats/record_reader.hpp"
#include "table/formats/sheet.hpp"
#include "table/formats/text.hpp"
#include "table/quality.hpp"

namespace aitch {
namespace {

using FindColumn = std::function<const RowColumn&(const std::string& name, const std::string& condition)>;

bool has_column(std::span<const RowColumn> columns, const std::string& name) {
  std::vector<std::string> names;
  std::ranges::transform(columns, std::back_inserter(names), &RowColumn::name);
  return find_heading(names, name) < names.size();
}

/// Only the constructor is collective.
class Condition {
 public:
  Condition(Communicator& comm, const FindColumn& find_column, const std::string& text) : text_(text) {
    const size_t sign = text.find_first_of("=<>");
    if (sign == std::string::npos) refuse("write COLUMN=A,B or COLUMN!=A,B, or compare a number with < or >");
    const size_t start = sign > 0 && text.compare(sign - 1, 2, "!=") == 0 ? sign - 1 : sign;
    const size_t end = text.compare(sign + 1, 1, "=") == 0 ? sign + 2 : sign + 1;
    sign_ = text.substr(start, end - start);
    column_ = &find_column(std::string(trimmed(std::string_view(text).substr(0, start))), text);
    const std::string values(trimmed(std::string_view(text).substr(end)));
    if (is_comparison()) {
      limit_ = number_in(values);
      if (column_->kind == RowColumn::Kind::texts ||
          !std::ranges::all_of(column_->categories,
                               [](const std::string& one) { return parse_number(one).has_value(); }))
        refuse(fmt::format("the column {} does not hold numbers", shown(column_->name)));
    } else {
      const bool whole = std::ranges::count(column_->categories, values) > 0;  // a value may hold a comma
      for (const std::string& value : whole ? std::vector{values} : split_at_commas(values)) add_value(comm, value);
    }
    for (const std::string& category : column_->categories)
      of_categories_.push_back(is_comparison() ? holds_for(parse_number(category).value_or(NAN)) : is_listed(category));
  }

  bool holds(size_t row) const {
    const bool met = column_->kind == RowColumn::Kind::numbers ? holds_for(column_->numbers[row])
                     : column_->kind == RowColumn::Kind::texts
                         ? is_listed(column_->texts[row])
                         : column_->codes[row] >= 0 && of_categories_[column_->codes[row]];
    return met != (sign_ == "!=");
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(fmt::format("`where` {}: {}", shown(text_), cause));
  }
  bool is_comparison() const { return sign_[0] == '<' || sign_[0] == '>'; }

  double number_in(const std::string& value) const {
    const std::optional<double> number = parse_number(value);
    if (!number) refuse(shown(value) + " is not a number");
    return *number;
  }

  /// Collective. A slip in typing must not pass for a value that no row has.
  void add_value(Communicator& comm, const std::string& value) {
    const std::vector<std::string>& categories = column_->categories;
    values_.push_back(value);
    if (column_->kind == RowColumn::Kind::numbers) {
      numbers_.push_back(number_in(value));
      if (comm.any(std::ranges::count(column_->numbers, numbers_.back()) > 0)) return;
    } else {
      const auto matches = [&](const std::string& one) { return is_under(one, value); };
      if (comm.any(std::ranges::any_of(categories, matches) || std::ranges::any_of(column_->texts, matches))) return;
    }
    refuse(fmt::format("no row has {} there{}", shown(value),
                       categories.empty() ? "" : "; the values are " + shown(categories, 30)));
  }

  /// A path in a tree of clusters stands for all beneath it.
  bool is_under(const std::string& own, const std::string& value) const {
    return own == value || (column_->name == tree_path_heading && own.starts_with(value + "."));
  }
  bool is_listed(const std::string& own) const {
    return std::ranges::any_of(values_, [&](const std::string& value) { return is_under(own, value); });
  }
  bool holds_for(double number) const {
    if (!is_comparison()) return std::ranges::count(numbers_, number) > 0;
    return (sign_[0] == '<' ? number < limit_ : number > limit_) || (sign_.size() == 2 && number == limit_);
  }

  std::string text_, sign_;
  const RowColumn* column_ = nullptr;
  std::vector<std::string> values_;
  std::vector<double> numbers_;
  double limit_ = 0;
  std::vector<bool> of_categories_;
};

}  // namespace

std::vector<bool> choose_rows(Communicator& comm, const Dataset& dataset, Corpus& corpus,
                              std::span<const std::string> conditions) {
  RowQuality quality(dataset.bins);
  bool measured = false;
  const auto find_column = [&](const std::string& name, const std::string& condition) -> const RowColumn& {
    const std::string setting = "`where` " + shown(condition);
    if (has_column(dataset.columns, name) || !has_column(quality.columns, name)) {
      if (name == "mito_percent" && !has_column(dataset.columns, name))
        throw InputError(setting + ": no bin is named as mitochondrial genes are, such as MT-CO1");
      return column_named(dataset.columns, name, setting);
    }
    if (!std::exchange(measured, true)) {
      corpus.for_each_block([&](const Counts& block, int64_t) {
        for (size_t row = 0; row < block.size(); ++row) quality.add(block[row]);
      });
    }
    return column_named(quality.columns, name, setting);
  };
  std::vector<bool> chosen(dataset.my_rows.size(), true);
  for (const std::string& text : conditions) {
    const Condition condition(comm, find_column, text);
    for (size_t row = 0; row < chosen.size(); ++row) chosen[row] = chosen[row] && condition.holds(row);
  }
  return chosen;
}

void choose_listed_rows(Communicator& comm, const Dataset& dataset, const std::string& path,
                        std::vector<bool>& chosen) {
  std::vector<bool> listed(chosen.size());
  std::vector<int64_t> matches;
  std::vector<std::string> entries;
  comm.agree([&] {
    const Sheet sheet = text_sheet(path);
    std::vector<std::string> headings;
    std::ranges::transform(sheet.headings, std::back_inserter(headings), &Heading::name);
    const size_t of_numbers = find_heading(headings, "row"),
                 of_names = std::ranges::find_if(headings, names_samples) - headings.begin();
    std::unordered_multimap<std::string_view, size_t> rows;
    for (const std::string& name : dataset.sample_names) rows.emplace(name, rows.size());
    const auto take = [&](int64_t, std::span<const std::string_view> cells) {
      const bool has_name = of_names < cells.size() || of_numbers == cells.size();
      std::string_view name = has_name ? without_guard(cells[of_names < cells.size() ? of_names : 0]) : "";
      entries.emplace_back(has_name ? name : cells[of_numbers]);
      int64_t& found = matches.emplace_back();
      if (of_numbers == cells.size()) {
        for (auto [row, end] = rows.equal_range(name); row != end; ++row, ++found) listed[row->second] = true;
        return;
      }
      const int64_t row = parse_index(cells[of_numbers]).value_or(-1);
      if (name.ends_with("…")) name.remove_suffix(std::string_view("…").size());
      if (!dataset.my_rows.contains(row) ||
          (dataset.has_sample_names && !dataset.sample_names[row - dataset.my_rows.first].starts_with(name)))
        return;
      listed[row - dataset.my_rows.first] = true;
      ++found;
    };
    if (of_numbers == headings.size() && of_names == headings.size())
      take(0, std::vector<std::string_view>(headings.begin(), headings.end()));
    sheet.for_each_entry(take);
  });
  comm.sum_in_place(matches);
  if (const size_t stray = std::ranges::find(matches, 0) - matches.begin(); stray < matches.size()) {
    throw InputError(fmt::format("`rows`: {} of the {} entries of {} are no rows of {}, the first being {}",
                                 std::ranges::count(matches, 0), matches.size(), path, dataset.source->name(),
                                 shown(entries[stray])));
  }
  for (size_t row = 0; row < chosen.size(); ++row) chosen[row] = chosen[row] && listed[row];
}

}  // namespace aitch
