// Text files that go with a matrix: labels, sample metadata, vocabularies and taxonomies.
#include <unordered_map>

#include <fmt/core.h>

#include "core/error.hpp"
#include "formats/readers.hpp"
#include "formats/record_reader.hpp"
#include "formats/text.hpp"

namespace aitch {
namespace {

/// Moves to the first line of a table, past titles and comments. QIIME's header looks like a comment.
bool skip_to_table(RecordReader& reader, size_t width) {
  while (reader.next()) {
    const auto fields = reader.fields();
    if (reader.is_comment() && !names_samples(fields[0]) && !names_bins(fields[0])) continue;
    const size_t filled = fields.size() - std::ranges::count(fields, std::string_view());
    if (width == 1 || filled > 1 || (fields.size() > 1 && fields[0].empty()) || fields.size() + 1 == width) {
      if (!fields[0].starts_with("sep=")) return true;
    }
  }
  return false;
}

/// Whether the first of `rows` + 1 lines is a heading rather than a label too many.
bool starts_with_heading(const std::string& path, Dialect dialect, size_t column, int64_t rows) {
  RecordReader reader(path, dialect.separator);
  if (!skip_to_table(reader, dialect.width) || column >= reader.fields().size()) return false;
  const std::string first(reader.fields()[column]);
  int64_t others = 0;
  for (; reader.next_data(); ++others) {
    if (column < reader.fields().size() && reader.fields()[column] == first) return false;
  }
  return others == rows && !parse_number(first);
}

struct LabelColumns {
  size_t label = 0;
  std::optional<size_t> name;
  bool headed = false;  // known from the first line itself
};

LabelColumns choose_columns(const InputFile& file, const std::vector<std::string>& first, const ReadOptions& options) {
  LabelColumns columns;
  const size_t width = first.size();
  const size_t named = std::ranges::find_if(first, names_samples) - first.begin();
  const size_t name = first[0].empty() || named == width ? 0 : named;
  columns.label = options.labels.empty() ? std::ranges::find_if(first, names_labels) - first.begin()
                                         : find_heading(first, options.labels);
  columns.headed = columns.label < width || (width > 1 && (named < width || first[0].empty()));
  if (columns.label == width) {
    if (!options.labels.empty() || width > 2) {
      file.fail(fmt::format("{}; give `{}labels` one of {}",
                            options.labels.empty() ? "several columns could be the labels"
                                                   : "there is no column " + shown(options.labels),
                            options.setting_prefix, shown(first, 30)));
    }
    columns.label = width - 1 - name;
  }
  if (name != columns.label) columns.name = name;
  return columns;
}

}  // namespace

bool read_label_table(Spool& spool, const ReadOptions& options, LabelTarget target) {
  const Dialect dialect = find_dialect(options.path, false);
  RecordReader reader(options.path, dialect.separator);
  const InputFile& file = reader.file();
  if (!skip_to_table(reader, dialect.width)) file.fail("there are no labels in the file");
  if (reader.fields().size() == 1 && dialect.width == 2) {  // a title, unless it is R's header, which has no first cell
    RecordReader ahead(options.path, dialect.separator);
    const bool title = skip_to_table(ahead, dialect.width) && ahead.next() && names_samples(ahead.fields()[0]);
    if (title) reader.next();
  }
  std::vector<std::string> first(reader.fields().begin(), reader.fields().end());
  if (first.size() + 1 == dialect.width) first.insert(first.begin(), "");
  while (first.size() > 1 && first.back().empty()) first.pop_back();
  const LabelColumns columns = choose_columns(file, first, options);
  const bool by_name = target.named && columns.name;

  // When joining by name, a heading that is taken for a sample matches no row and does no harm.
  const bool headed =
      columns.headed || (!by_name && starts_with_heading(options.path, dialect, columns.label, target.rows));
  for (bool more = !headed || reader.next_data(); more; more = reader.next_data()) {
    const auto fields = reader.fields();
    const auto cell = [&](size_t column) { return column < fields.size() ? fields[column] : std::string_view(); };
    for (size_t column = first.size(); column < fields.size(); ++column) {
      if (!fields[column].empty()) {
        file.fail(fmt::format("there are {} fields under {} columns; quote text that holds the separator",
                              fields.size(), first.size()));
      }
    }
    if (by_name) spool.names.append(file.name(cell(*columns.name)));
    spool.labels.append(label_of_cell(file.name(cell(columns.label))));
  }
  return columns.name.has_value();
}

BinNames read_bin_names(const std::string& path) {
  Dialect dialect = find_dialect(path, false);
  RecordReader first_line(path, dialect.separator);
  const bool headed = first_line.next() && first_line.fields().size() > 1 &&
                      (names_bins(first_line.fields()[0]) || names_samples(first_line.fields()[0]));
  if (!headed && dialect.separator != '\t') dialect = {};  // a plain list, whose names may hold commas

  BinNames found;
  RecordReader reader(path, dialect.separator);
  if (headed) reader.next();
  while (headed ? reader.next_data() : reader.next()) {  // in a vocabulary, '#' starts a word
    if (found.names.size() == max_bins) reader.file().fail(fmt::format("past the limit of {} bins", max_bins));
    const auto fields = reader.fields();
    found.names.emplace_back(reader.file().name(fields[0]));
    if (dialect.width > 1) found.descriptions.emplace_back(fields.size() > 1 ? reader.file().name(fields[1]) : "");
    if (dialect.width > 2) found.kinds.emplace_back(fields.size() > 2 ? fields[2] : "");
  }
  return found;
}

void apply_bin_names(const std::string& path, size_t bins, BinNames& target, std::vector<std::string>& warnings,
                     bool longer) {
  BinNames found = read_bin_names(path);
  if (target.names.empty() || found.descriptions.empty()) {
    if (longer && found.names.size() > bins) {
      warnings.push_back(fmt::format("{} has {} names for {} bins; those from {} on are not used", path,
                                     found.names.size(), bins, shown(found.names[bins])));
      found.names.resize(bins);
      found.descriptions.resize(std::min(bins, found.descriptions.size()));
      found.kinds.clear();
    }
    if (found.names.size() != bins) {
      throw InputError(
          fmt::format("{} has {} names for {} bins; give one a line, in order", path, found.names.size(), bins));
    }
    target.names = std::move(found.names);
    if (!found.kinds.empty()) target.kinds = std::move(found.kinds);
    if (!found.descriptions.empty()) target.descriptions = std::move(found.descriptions);
    return;
  }
  std::unordered_map<std::string_view, size_t> lines;
  for (size_t line = 0; line < found.names.size(); ++line) lines.emplace(found.names[line], line);
  target.descriptions.resize(bins);
  size_t matched = 0;
  for (size_t bin = 0; bin < bins; ++bin) {
    const auto line = lines.find(target.names[bin]);
    if (line == lines.end()) continue;
    target.descriptions[bin] = found.descriptions[line->second];
    ++matched;
  }
  if (matched == 0) {
    throw InputError(fmt::format("{} describes none of the bins: it has {}, and the data {}", path,
                                 shown(found.names, 3), shown(target.names, 3)));
  }
  if (matched < bins) warnings.push_back(fmt::format("{} describes only {} of {} bins", path, matched, bins));
}

}  // namespace aitch
