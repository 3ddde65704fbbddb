#include "annotate/metadata_files.hpp"

#include <istream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "core/json_fwd.hpp"
#include "formats/readers.hpp"
#include "formats/record_reader.hpp"
#include "formats/text.hpp"
#include "io/hdf5.hpp"
#include "io/hdf5_table.hpp"

namespace aitch {
namespace {

using Kind = ColumnBuilder::Kind;

void require_entry_for_each_row(const std::string& path, int64_t entries, const RowFinder& rows) {
  if (entries == rows.all_rows()) return;
  throw InputError(
      fmt::format("{} describes {} rows, and the data has {}; with no names to match, they must be as many", path,
                  entries, rows.all_rows()));
}

std::vector<std::string> hdf5_column_names(const std::string& path) {
  const hdf5::File file(path);
  const std::string group = file.is_group("obs") ? "obs" : file.is_group("sample/matrix") ? "sample/metadata" : "/";
  const std::string index = file.text_attribute("_index", group);
  std::vector<std::string> names = file.children(group);
  std::erase_if(names, [&](const std::string& name) {
    if (name == index || name == "_index" || name == "__categories") return true;
    return group == "/" && (name == "X" || name.ends_with("_names") || name == "feature_descriptions");
  });
  return names;
}

void read_hdf5_column(const Column& values, const Column* keys, const RowFinder& rows, ColumnBuilder& column) {
  const bool by_name = rows.by_name() && keys != nullptr;
  const Range range = by_name ? Range{0, values.size()} : rows.mine();
  ColumnCursor texts(&values, range), names(by_name ? keys : nullptr, range);
  for (int64_t entry = range.first; entry < range.end; ++entry) {
    const std::string text = texts.next();
    if (by_name) {
      rows.find(entry, names.next(), [&](size_t row) { column.set(row, text); });
    } else {
      column.set(entry - range.first, text);
    }
  }
}

/// Passes over comments and titles. QIIME's header looks like a comment, and R's lacks its first cell.
std::vector<std::string> read_headings(RecordReader& reader, size_t width) {
  while (reader.next()) {
    const auto fields = reader.fields();
    if ((reader.is_comment() && !names_samples(fields[0])) || fields[0].starts_with("sep=")) continue;
    if (width > 2 && fields.size() - std::ranges::count(fields, std::string_view()) < 2) continue;
    std::vector<std::string> headings(fields.size() + 1 == width ? 1 : 0);
    headings.insert(headings.end(), fields.begin(), fields.end());
    return headings;
  }
  reader.file().fail("there is no table in the file; give a header, and a line for each row");
}

class UnzippedBytes : public std::streambuf {
 public:
  explicit UnzippedBytes(const std::string& path) : file_(path) {}

 private:
  int_type underflow() override {
    bytes_ = file_.take(size_t{1} << 16);
    if (bytes_.empty()) return traits_type::eof();
    setg(bytes_.data(), bytes_.data(), bytes_.data() + bytes_.size());
    return traits_type::to_int_type(bytes_[0]);
  }

  InputFile file_;
  std::string bytes_;
};

}  // namespace

RowFinder::RowFinder(const Dataset& dataset, Range mine, bool by_name)
    : mine_(mine), all_rows_(dataset.source->rows()), by_name_(by_name && dataset.has_sample_names) {
  for (size_t row = 0; by_name_ && row < mine.size(); ++row) rows_.emplace(dataset.sample_names[row], row);
}

void RowFinder::find(int64_t position, std::string_view name, const std::function<void(size_t)>& visit) const {
  if (!by_name_ && mine_.contains(position)) visit(position - mine_.first);
  for (auto [match, end] = rows_.equal_range(name); match != end; ++match) visit(match->second);
}

std::vector<ColumnBuilder> read_hdf5_metadata(const std::string& path, const RowFinder& rows) {
  std::vector<ColumnBuilder> columns;
  for (const std::string& name : hdf5_column_names(path)) {
    std::shared_ptr<const Column> keys;
    LabelColumn found;
    try {
      found = open_hdf5_labels({.labels = name, .labels_file = path}, keys);
      found.values->read(batch_at(0, 1, found.values->size()));
    } catch (const InputError&) {
      continue;  // a matrix, or something else that is no column
    }
    if (!(rows.by_name() && keys) && found.values->size() != rows.all_rows()) continue;
    ColumnBuilder& column = columns.emplace_back(name, rows.mine().size());
    if (!found.order.empty()) column.declare(Kind::categories, found.order);
    read_hdf5_column(*found.values, keys.get(), rows, column);
    if (columns.size() > max_metadata_columns) break;
  }
  return columns;
}

std::vector<ColumnBuilder> read_table_metadata(const std::string& path, const RowFinder& rows) {
  const Dialect dialect = find_dialect(path, false);
  RecordReader reader(path, dialect.separator);
  const std::vector<std::string> headings = read_headings(reader, dialect.width);
  size_t key = std::ranges::find_if(headings, names_samples) - headings.begin();
  if (headings[0].empty() || (key == headings.size() && rows.by_name())) key = 0;
  std::vector<size_t> places;
  std::vector<ColumnBuilder> columns;
  for (size_t place = 0; place < headings.size() && columns.size() <= max_metadata_columns; ++place) {
    if (place == key || headings[place].empty()) continue;
    places.push_back(place);
    columns.emplace_back(headings[place], rows.mine().size());
  }
  int64_t entries = 0;
  while (reader.next()) {
    const auto fields = reader.fields();
    const auto cell = [&](size_t place) { return place < fields.size() ? fields[place] : std::string_view(); };
    for (size_t i = 0; fields[0] == "#q2:types" && i < columns.size(); ++i) {
      if (is_one_of(cell(places[i]), {"categorical"})) columns[i].declare(Kind::categories);
      if (is_one_of(cell(places[i]), {"numeric"})) columns[i].declare(Kind::numbers);
    }
    if (reader.is_comment()) continue;
    rows.find(entries++, cell(key), [&](size_t row) {
      for (size_t i = 0; i < columns.size(); ++i) columns[i].set(row, label_of_cell(cell(places[i])));
    });
  }
  if (!rows.by_name()) require_entry_for_each_row(path, entries, rows);
  return columns;
}

std::vector<ColumnBuilder> read_biom_metadata(const std::string& path, const RowFinder& rows) {
  using Event = Json::parse_event_t;
  std::vector<ColumnBuilder> columns;
  int64_t entries = 0;
  const auto add_sample = [&](Json& sample) {
    const std::string id = sample["id"].is_string() ? sample["id"].get<std::string>() : sample["id"].dump();
    for (const auto& item : sample["metadata"].items()) {
      const Json& value = item.value();
      if (item.key().empty() || value.is_structured() || value.is_null()) continue;
      auto column = std::ranges::find(columns, item.key(), &ColumnBuilder::name);
      if (column == columns.end() && columns.size() > max_metadata_columns) continue;
      if (column == columns.end()) column = columns.emplace(column, item.key(), rows.mine().size());
      const std::string text = label_of_cell(value.is_string() ? value.get<std::string>() : value.dump());
      rows.find(entries, id, [&](size_t row) { column->set(row, text); });
    }
    ++entries;
  };
  bool in_samples = false;
  const auto keep = [&](int depth, Event event, Json& parsed) {
    if (depth == 1 && event == Event::key) in_samples = parsed == "columns";
    if (!in_samples || depth != 2 || event != Event::object_end) return in_samples || depth == 0;
    add_sample(parsed);
    return false;
  };
  UnzippedBytes bytes(path);
  std::istream stream(&bytes);
  if (Json::parse(stream, keep, false).is_discarded()) throw InputError(path + " is damaged; export or copy it again");
  if (!rows.by_name()) require_entry_for_each_row(path, entries, rows);
  return columns;
}

}  // namespace aitch
