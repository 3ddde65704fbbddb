#include "table/row_column.hpp"

#include <cmath>
#include <set>

#include <fmt/core.h>

#include "store/bundle_writer.hpp"
#include "table/formats/table_layout.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t max_label_classes = 100'000;
constexpr size_t most_numbered_groups = 12;  // so few whole numbers are more likely batches than measurements

bool are_group_numbers(const std::vector<std::string>& texts) {
  return texts.size() <= most_numbered_groups &&
         std::ranges::all_of(texts, [](const std::string& text) { return parse_index(text).has_value(); });
}

/// As a number, "007" would lose its zeros, and a long one its last digits.
bool is_identifier(std::string_view text) {
  return std::ranges::all_of(text, is_digit) && (text.size() > 15 || (text.size() > 1 && text[0] == '0'));
}

/// Such as "1,200", where the mark may as well part the thousands.
bool has_two_readings(std::string_view text, size_t mark) {
  const size_t sign = text[0] == '-' ? 1 : 0;
  return mark > sign && mark <= sign + 3 && text[sign] != '0' && text.size() == mark + 4;
}

/// Labels are taken as they are written, so a slip in typing makes a class of its own.
void warn_of_slips(const Context& context, const std::string& origin, const std::vector<std::string>& classes,
                   int64_t labelled) {
  if (classes.size() == labelled && labelled >= 4) {
    context.monitor.warn(origin + " gives every row a class of its own; are these names rather than labels?");
  }
  std::unordered_map<std::string, std::string_view> spellings;
  for (const std::string& name : classes) {
    std::string key;
    for (const unsigned char c : name) {
      if (c != ' ' && c != '_') key += static_cast<char>(std::tolower(c));
    }
    if (key.ends_with('.')) key.pop_back();
    const auto [earlier, is_new] = spellings.try_emplace(key, name);
    if (is_new) continue;
    return context.monitor.warn(fmt::format("{}: {} and {} are different classes; if they are one, spell them alike",
                                            origin, shown(earlier->second), shown(name)));
  }
}

int64_t count_filled(Communicator& comm, std::span<const int32_t> codes) {
  return comm.sum(std::ranges::count_if(codes, [](int32_t code) { return code >= 0; }));
}

}  // namespace

ColumnBuilder::ColumnBuilder(const NamedColumn& column, Range my_rows) : ColumnBuilder(column.heading, my_rows.size()) {
  ColumnCursor cells(column.values.get(), my_rows);
  for (size_t row = 0; row < my_rows.size(); ++row) set(row, cells.next());
}

std::optional<std::string> ColumnBuilder::set(size_t row, std::string_view cell) {
  std::string text = heading_.separator != 0 ? label_of_cell(cell) : std::string(cell);
  if (text.empty() || (heading_.order.empty() && is_missing(text))) return {};
  if (places_[row] >= 0) return texts_[places_[row]] == text ? std::nullopt : std::optional(texts_[places_[row]]);
  const auto known = met_.find(text);
  places_[row] = known != met_.end() ? known->second : checked_cast<int32_t>(texts_.size());
  if (known != met_.end()) return {};
  if (!is_utf8(text)) throw InputError(fmt::format("the column {} is not UTF-8; save it so", shown(heading_.name)));
  if (met_.size() <= max_categories) met_.emplace(text, places_[row]);
  texts_.push_back(std::move(text));
  return {};
}

std::vector<std::string> ColumnBuilder::gather_categories(Communicator& comm, size_t most) const {
  std::set<std::string> used;
  for (auto text = texts_.begin(); text != texts_.end() && used.size() <= most; ++text) {
    if (!text->empty()) used.insert(*text);
  }
  Message mine;
  for (const std::string& text : used) mine.put_array(text);
  for (Message& theirs : comm.all_gather(std::move(mine))) {
    while (theirs.has_more() && used.size() <= most) used.insert(theirs.take_text());
  }
  std::vector<std::string> categories;
  const bool any_used = !used.empty();
  for (const std::string& text : heading_.order) {
    if (used.erase(text) > 0 || (heading_.keep_unused && any_used)) categories.push_back(text);
  }
  const auto unlisted = categories.insert(categories.end(), used.begin(), used.end());
  std::ranges::stable_sort(unlisted, categories.end(), {},
                           [](const std::string& text) { return parse_number(text).value_or(INFINITY); });
  return categories;
}

/// Collective. The number of each text, if all are numbers with one decimal mark.
std::optional<std::vector<double>> ColumnBuilder::as_numbers(const Context& context) const {
  if (heading_.name == tree_path_heading) return {};
  std::array<int64_t, 5> tally{};
  auto& [words, numbers, points, commas, plain_marks] = tally;
  std::vector<double> values;
  for (const std::string& text : texts_) {
    const std::optional<double> value = heading_.separator != 0 ? parse_cell(text) : parse_number(text);
    values.push_back(value.value_or(NAN));
    if (!value && (is_missing_label(text) || is_one_of(text, {"inf", "infinity"}))) continue;
    if (!value || is_identifier(text)) {
      words = 1;
      break;
    }
    ++numbers;
    if (const size_t mark = text.find_first_of(".,"); mark != std::string::npos) {
      ++(text[mark] == '.' ? points : commas);
      plain_marks += has_two_readings(text, mark) ? 0 : 1;
    }
  }
  context.comm.sum_in_place(tally);
  if (words > 0 || numbers == 0) return {};
  const bool unsettled = plain_marks == 0 && (commas > 0 || (points > 0 && heading_.separator == ';'));
  if (!unsettled && (points == 0 || commas == 0)) return values;
  context.monitor.warn(fmt::format(
      "the column {} is kept as text, since its numbers could have a decimal mark or a thousands separator; save it "
      "with no thousands separator, or with decimal points and tabs",
      shown(heading_.name)));
  return {};
}

RowColumn ColumnBuilder::coded_by(std::vector<std::string> categories) {
  std::unordered_map<std::string_view, int32_t> codes{{"", -1}};
  for (const std::string& text : categories) codes.try_emplace(text, &text - categories.data());
  std::vector<int32_t> of_text(texts_.size());
  std::ranges::transform(texts_, of_text.begin(), [&](const std::string& text) { return codes.at(text); });
  for (int32_t& place : places_) place = place < 0 ? -1 : of_text[place];
  const bool varies = categories.size() > 1;
  return {.name = heading_.name, .categories = std::move(categories), .codes = std::move(places_), .varies = varies};
}

RowColumn ColumnBuilder::finish(const Context& context) && {
  std::vector<std::string> categories = gather_categories(context.comm, max_categories);
  RowColumn column{.name = heading_.name, .varies = categories.size() > 1};
  const bool may_be_numbers = heading_.kind == Heading::Kind::numbers ||
                              (heading_.kind == Heading::Kind::unknown && !are_group_numbers(categories));
  if (const auto values = may_be_numbers ? as_numbers(context) : std::nullopt) {
    column.kind = RowColumn::Kind::numbers;
    for (const int32_t place : places_) column.numbers.push_back(place < 0 ? NAN : (*values)[place]);
    return column;
  }
  const bool repeats = count_filled(context.comm, places_) > std::ssize(categories);
  if (repeats && categories.size() <= max_categories) return coded_by(std::move(categories));
  column.kind = RowColumn::Kind::texts;
  for (const int32_t place : places_) column.texts.push_back(place < 0 ? "" : texts_[place]);
  return column;
}

RowColumn ColumnBuilder::finish_as_labels(const Context& context, const std::string& origin) && {
  std::ranges::replace_if(texts_, is_missing_label, "");
  std::erase_if(heading_.order, is_missing_label);
  std::vector<std::string> classes = gather_categories(context.comm, max_label_classes);
  if (classes.size() > max_label_classes) {
    throw InputError(fmt::format("{} has labels of over {} classes; choose others", origin, max_label_classes));
  }
  RowColumn labels = coded_by(std::move(classes));
  labels.role = RowColumn::Role::labels;
  labels.shown = true;
  const int64_t labelled = count_filled(context.comm, labels.codes), rows = context.comm.sum(std::ssize(labels.codes));
  if (labelled == 0) context.monitor.warn(origin + " gives no row a label");
  if (labelled > 0 && labelled < rows) {
    context.monitor.note(fmt::format("{}: {} of {} rows have a label", origin, labelled, rows));
  }
  warn_of_slips(context, origin, labels.categories, labelled);
  return labels;
}

void add_columns(BundleWriter& writer, std::span<const RowColumn> columns) {
  if (columns.empty()) return;
  std::vector<std::string> names;
  std::vector<int64_t> roles;
  for (const RowColumn& column : columns) {
    const std::string group = fmt::format("columns/{}/", names.size());
    names.push_back(column.name);
    roles.push_back(static_cast<int64_t>(column.role));
    if (column.kind == RowColumn::Kind::numbers) writer.add_sharded<double>(group + "numbers", column.numbers);
    if (column.kind == RowColumn::Kind::texts) writer.add_sharded_names(group + "texts", column.texts);
    if (column.kind != RowColumn::Kind::categories) continue;
    writer.add_sharded<int32_t>(group + "codes", column.codes);
    writer.add_replicated_names(group + "categories", column.categories);
  }
  writer.keep_replicated_names("column_names", std::move(names));
  writer.attribute("roles", std::move(roles), "columns");
}

}  // namespace aitch
