#include "table/sheet_join.hpp"

#include <fmt/core.h>

#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"
#include "table/input_table.hpp"

namespace aitch {
namespace {

constexpr size_t names_quoted = 3;

std::vector<std::string> heading_names(const Sheet& sheet) {
  std::vector<std::string> names;
  for (const Heading& heading : sheet.headings) names.push_back(heading.name);
  return names;
}

std::string column_called(const Sheet& sheet, size_t place) {
  const std::string& name = sheet.headings[place].name;
  return name.empty() ? fmt::format("column {}", place + 1) : "the column " + shown(name);
}

}  // namespace

/// What one pass finds of every column as a key.
struct SheetJoin::Tally {
  int64_t entries = 0;
  std::vector<std::vector<int64_t>> entry_of_row;   // for each column, empty until it matches; -1 for no entry
  std::vector<int64_t> matched_rows;                // on all ranks
  std::vector<std::vector<std::string>> unmatched;  // the first few cells that name none of this rank's rows
  std::vector<bool> heading_recurs;                 // among the column's cells
  bool first_counts_lines = true;
};

SheetJoin::SheetJoin(const Context& context, Sheet sheet, const Dataset& rows, const DatasetOptions& options,
                     const std::string* labels)
    : context_(context), sheet_(std::move(sheet)), rows_(rows), options_(options), labels_(labels) {
  if (sheet_.headings.size() > max_columns) {
    throw InputError(fmt::format("{} has over {} columns, the limit for metadata", sheet_.path, max_columns));
  }
  if (labels != nullptr && !labels->empty() && !announced_labels()) label_column();  // which refuses it
  if (sheet_.headings.size() > 1) {
    for (const std::string& name : rows.sample_names) {
      if (!name.empty()) row_of_name_.emplace(name, &name - rows.sample_names.data());
    }
  }
  const Tally tally = tally_matches();
  const bool has_names =
      announced_names() || (sheet_.first_line && sheet_.headings.size() > 1 && announced_labels() != 0);
  const bool matches = std::ranges::any_of(tally.matched_rows, [](int64_t count) { return count > 0; });
  if (rows.has_sample_names && (has_names || (sheet_.first_line && matches))) {
    join_by_name(tally);
    return;
  }
  join_by_position(tally);
  if (!has_names) {
    context.monitor.tell(fmt::format("{}: all {} rows are matched by position", sheet_.path, rows.source->rows()));
    return;
  }
  context.monitor.warn(fmt::format(
      "{} names its samples, but {} does not, so all {} are matched by position; check that both have one order",
      sheet_.path, rows.source->name(), rows.source->rows()));
}

void SheetJoin::for_each_entry(const Sheet::Visit& visit) const {
  if (!first_entry_.empty()) {
    visit(sheet_.first_line.value_or(0), std::vector<std::string_view>(first_entry_.begin(), first_entry_.end()));
  }
  sheet_.for_each_entry(visit);
}

void SheetJoin::take_first_line_as_entry() {
  first_entry_ = heading_names(sheet_);
  for (size_t place = 0; place < sheet_.headings.size(); ++place) {
    sheet_.headings[place].name = labels_ != nullptr ? "labels" : fmt::format("column {}", place + 1);
  }
}

std::optional<size_t> SheetJoin::announced_labels() const {
  if (labels_ == nullptr || !first_entry_.empty()) return {};
  const std::vector<std::string> names = heading_names(sheet_);
  size_t place =
      labels_->empty() ? std::ranges::find_if(names, names_labels) - names.begin() : find_heading(names, *labels_);
  if (place == names.size() && !sheet_.first_line && !labels_->empty()) {  // a path within an HDF5 file
    place = find_heading(names, labels_->substr(labels_->rfind('/') + 1));
  }
  return place < names.size() ? std::optional(place) : std::nullopt;
}

std::optional<size_t> SheetJoin::announced_names() const {
  if (!sheet_.first_line) return sheet_.names;
  const std::vector<std::string> names = heading_names(sheet_);
  if (names.size() == 1) return {};
  if (names[0].empty()) return 0;
  const size_t place = std::ranges::find_if(names, names_samples) - names.begin();
  return place < names.size() && place != announced_labels() ? std::optional(place) : std::nullopt;
}

SheetJoin::Tally SheetJoin::tally_matches() const {
  const size_t width = sheet_.headings.size();
  Tally tally{0,
              {width, std::vector<int64_t>()},
              std::vector<int64_t>(width),
              {width, std::vector<std::string>()},
              std::vector<bool>(width)};
  std::optional<int64_t> first_number;
  context_.comm.agree([&] {
    sheet_.for_each_entry([&](int64_t, std::span<const std::string_view> cells) {
      if (tally.entries == 0) first_number = parse_index(cells[0]);
      tally.first_counts_lines =
          tally.first_counts_lines && first_number && parse_index(cells[0]) == *first_number + tally.entries;
      for (size_t column = 0; column < width; ++column) {
        if (cells[column] == sheet_.headings[column].name) tally.heading_recurs[column] = true;
        auto [match, end] = row_of_name_.equal_range(cells[column]);
        if (match == end && tally.unmatched[column].size() < 4 * names_quoted)
          tally.unmatched[column].emplace_back(cells[column]);
        for (std::vector<int64_t>& entries = tally.entry_of_row[column]; match != end; ++match) {
          entries.resize(rows_.sample_names.size(), -1);
          if (std::exchange(entries[match->second], tally.entries) < 0) ++tally.matched_rows[column];
        }
      }
      ++tally.entries;
    });
  });
  context_.comm.sum_in_place(tally.matched_rows);
  return tally;
}

/// The first column is the key if none matches more rows, unless it only numbers the lines. Any other must have no
/// rival that matches half as many and gives some row another entry.
size_t SheetJoin::choose_key(const Tally& tally) const {
  const std::vector<int64_t>& matched = tally.matched_rows;
  const size_t best = std::ranges::max_element(matched) - matched.begin();
  if (matched[best] == 0) return announced_names().value_or(0);
  const std::string& first = sheet_.headings[0].name;
  const bool numbering = tally.first_counts_lines && sheet_.first_line &&
                         is_one_of(first, {"", "unnamed0", "x", "index", "row", "n", "no", "line"});
  if (best == 0 && !numbering) return best;
  for (size_t rival = 0; rival < matched.size(); ++rival) {
    if (2 * matched[rival] <= matched[best]) continue;
    const std::vector<int64_t>&ours = tally.entry_of_row[best], &theirs = tally.entry_of_row[rival];
    bool differs = false;
    for (size_t row = 0; row < std::min(ours.size(), theirs.size()); ++row) {
      differs = differs || (ours[row] >= 0 && theirs[row] >= 0 && ours[row] != theirs[row]);
    }
    if (!context_.comm.any(differs)) continue;
    throw InputError(fmt::format(
        "{}: {} and {} both match the rows of {} ({} and {} of {}), and give them different lines; put the one that "
        "names them first, headed 'sample'",
        sheet_.path, column_called(sheet_, std::min(best, rival)), column_called(sheet_, std::max(best, rival)),
        rows_.source->name(), matched[std::min(best, rival)], matched[std::max(best, rival)], rows_.source->rows()));
  }
  return best;
}

/// Collective. Names from both sides that have no partner.
std::string SheetJoin::examples(const Tally& tally, size_t column) const {
  Communicator& comm = context_.comm;
  const std::vector<int64_t>& entries = tally.entry_of_row[column];
  Message mine;
  for (size_t row = 0, quoted = 0; row < rows_.sample_names.size() && quoted < names_quoted; ++row) {
    if (entries.empty() || entries[row] < 0) mine.put_array(rows_.sample_names[row]), ++quoted;
  }
  std::vector<std::string> ours, theirs;
  for (Message& message : comm.all_gather(std::move(mine))) {
    while (message.has_more() && ours.size() < names_quoted) ours.push_back(message.take_text());
  }
  Message cells;
  for (const std::string& cell : tally.unmatched[column]) cells.put_array(cell);
  for (comm.broadcast(cells); cells.has_more();) {
    std::string cell = cells.take_text();
    if (!comm.any(row_of_name_.contains(cell)) && theirs.size() < names_quoted) theirs.push_back(std::move(cell));
  }
  if (theirs.empty())
    return fmt::format("it has no line for {}; list every row, with empty cells for what is not known", shown(ours));
  const bool names_bins = std::ranges::find_first_of(rows_.bins.names, theirs) != rows_.bins.names.end();
  return fmt::format("its other names are like {}, and the other samples' like {}; {}", shown(theirs), shown(ours),
                     names_bins ? fmt::format("it names the bins, so {} `{}transpose`",
                                              options_.transpose ? "leave out" : "use", options_.setting_prefix)
                                : "make the names agree");
}

void SheetJoin::join_by_name(const Tally& tally) {
  const size_t key = key_.emplace(choose_key(tally));
  int64_t matched = tally.matched_rows[key];
  const std::string& heading = sheet_.headings[key].name;
  const bool may_be_entry = sheet_.first_line && !tally.heading_recurs[key] && !announced_labels();
  if (const int64_t named = context_.comm.sum(may_be_entry ? static_cast<int64_t>(row_of_name_.count(heading)) : 0)) {
    matched += named;
    take_first_line_as_entry();
  }
  const int64_t rows = rows_.source->rows();
  const std::string finding = fmt::format("{}: {} of {} samples matched by name", sheet_.path, matched, rows);
  if (2 * matched < rows)
    throw InputError(fmt::format("{}, so most would have nothing; {}", finding, examples(tally, key)));
  if (matched == rows) return context_.monitor.tell(finding);
  context_.monitor.warn(finding + (labels_ != nullptr ? "; the others are left out of votes and scores"
                                                      : "; the others have empty cells"));
}

void SheetJoin::join_by_position(const Tally& tally) {
  const int64_t rows = rows_.source->rows();
  int64_t entries = tally.entries;
  if (labels_ != nullptr && sheet_.first_line && !announced_labels() && !announced_names()) {
    const size_t last = sheet_.headings.size() - 1;
    const bool heads = entries == rows && !tally.heading_recurs[last] && !parse_number(sheet_.headings[last].name);
    if (!heads) take_first_line_as_entry(), ++entries;
  }
  require_length(sheet_.path, entries, true, rows, rows_.bins.count, options_);
}

std::vector<size_t> SheetJoin::columns() const {
  std::vector<size_t> places;
  for (size_t place = 0; place < sheet_.headings.size(); ++place) {
    if (place != key_ && !sheet_.headings[place].name.empty()) places.push_back(place);
  }
  return places;
}

size_t SheetJoin::label_column() const {
  if (const std::optional<size_t> place = announced_labels()) return *place;
  std::vector<size_t> places = columns();
  const size_t names = key_.value_or(announced_names().value_or(0));
  if (sheet_.first_line && sheet_.headings.size() > 1) std::erase(places, names);
  if (labels_->empty() && places.size() == 1) return places[0];
  throw InputError(
      fmt::format("{}: {}; give `{}labels` one of {}", sheet_.path,
                  labels_->empty() ? "several columns could be the labels" : "there is no column " + shown(*labels_),
                  options_.setting_prefix, shown(heading_names(sheet_), 30)));
}

std::vector<ColumnBuilder> SheetJoin::read(std::span<const size_t> places) const {
  const Range mine = rows_.my_rows;
  std::vector<ColumnBuilder> builders;
  for (const size_t place : places) builders.emplace_back(sheet_.headings[place], mine.size());
  const auto enter = [&](int64_t line, std::span<const std::string_view> cells, size_t row) {
    for (size_t i = 0; i < places.size(); ++i) {
      const std::optional<std::string> earlier = builders[i].set(row, cells[places[i]]);
      if (!earlier) continue;
      throw InputError(
          fmt::format("{}, {} {}: {} is named again, and {} now has {} where it had {}; keep one of the two",
                      sheet_.path, sheet_.first_line ? "line" : "entry", line, shown(rows_.sample_names[row]),
                      column_called(sheet_, places[i]), shown(cells[places[i]]), shown(*earlier)));
    }
  };
  int64_t position = 0;
  context_.comm.agree([&] {
    for_each_entry([&](int64_t line, std::span<const std::string_view> cells) {
      if (key_) {
        for (auto [match, end] = row_of_name_.equal_range(cells[*key_]); match != end; ++match)
          enter(line, cells, match->second);
      } else if (mine.contains(position++)) {
        enter(line, cells, position - 1 - mine.first);
      }
    });
  });
  return builders;
}

}  // namespace aitch
