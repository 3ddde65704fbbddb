#include "table/columns.hpp"

#include <fmt/core.h>

#include "table/formats/record_reader.hpp"
#include "table/formats/text.hpp"
#include "table/hdf5_table.hpp"
#include "table/open_table.hpp"
#include "table/sheet_join.hpp"

namespace aitch {
namespace {

/// Collective. `dataset` names a column of an HDF5 file that is not among its usual ones.
Sheet open_sheet(const Context& context, const DatasetOptions& options, const std::string& path,
                 const std::string& dataset = {}) {
  Sheet sheet;
  Format format{};
  context.comm.agree([&] {
    format = detect_format(path);
    if (format == Format::npz || format == Format::qza) throw InputError(path + " is a zip archive; unzip the table");
    if (format == Format::biom_json) return;
    sheet = format == Format::hdf5    ? hdf5_sheet(path, dataset)
            : format == Format::array ? array_sheet(path)
                                      : text_sheet(path);
  });
  if (format != Format::biom_json) return sheet;
  InputTable table = open_table(QuietContext(context), {{}, path, nullptr, "", options.scratch_folder});
  return sheet_of_columns(path, table.sample_names, std::move(table.columns));
}

class ColumnReader {
 public:
  ColumnReader(const Context& context, const DatasetOptions& options, Dataset& dataset)
      : context_(context), options_(options), dataset_(dataset) {}

  /// Returns the file's other columns.
  std::vector<ColumnBuilder> read_labels_file() {
    const std::string& path = options_.labels_file;
    const SheetJoin join(context_, open_sheet(context_, options_, path, options_.labels), dataset_, options_,
                         &options_.labels);
    std::vector<size_t> places = options_.with_columns ? join.columns() : std::vector<size_t>();
    std::erase(places, join.label_column());
    places.push_back(join.label_column());
    std::vector<ColumnBuilder> builders = join.read(places);
    take_labels(std::move(builders.back()), path);
    builders.pop_back();
    if (dataset_.has_labels()) return builders;
    throw InputError(fmt::format("{}: the column of labels is empty; fill it, or choose another with `{}labels`", path,
                                 options_.setting_prefix));
  }

  void read_own_labels(NamedColumn labels) {
    if (!labels.values) return;
    labels.heading.name = options_.labels.empty() ? "labels" : options_.labels.substr(options_.labels.rfind('/') + 1);
    std::optional<ColumnBuilder> builder;
    context_.comm.agree([&] { builder.emplace(labels, dataset_.my_rows); });
    take_labels(std::move(*builder), labels.origin);
  }

  void read_metadata_file() {
    const std::string& path = options_.metadata;
    const SheetJoin join(context_, open_sheet(context_, options_, path), dataset_, options_, nullptr);
    if (join.columns().empty()) {
      throw InputError(path + " has no column but the rows' names; give `metadata` a table with a header");
    }
    for (ColumnBuilder& builder : join.read(join.columns())) add(std::move(builder), RowColumn::Role::metadata, true);
  }

  void read_own_column(const NamedColumn& column) {
    std::optional<ColumnBuilder> builder;
    try {
      context_.comm.agree([&] { builder.emplace(column, dataset_.my_rows); });
      add(std::move(*builder), RowColumn::Role::own, column.heading.shown);
    } catch (const InputError& error) {  // nobody asked for it, so it must not stop the work
      context_.monitor.warn(fmt::format("a column of {} is left out: {}", options_.path, error.what()));
    }
  }

  void add(ColumnBuilder builder, RowColumn::Role role, bool shown) {
    std::vector<RowColumn>& columns = dataset_.columns;
    if (std::ranges::count(columns, builder.heading().name, &RowColumn::name) > 0) return;
    RowColumn column = std::move(builder).finish(context_);
    column.role = role;
    column.shown = shown;
    if (dataset_.has_labels() && columns[0].name == "labels" && says_the_same(columns[0], column)) {
      columns[0].name = column.name;
    } else {
      columns.push_back(std::move(column));
    }
  }

 private:
  void take_labels(ColumnBuilder builder, const std::string& origin) {
    RowColumn labels = std::move(builder).finish_as_labels(context_, origin);
    if (!labels.categories.empty()) dataset_.columns.push_back(std::move(labels));
  }

  bool says_the_same(const RowColumn& labels, const RowColumn& other) const {
    if (other.kind != RowColumn::Kind::categories) return false;
    return !context_.comm.any(!std::ranges::equal(labels.codes, other.codes, [&](int32_t first, int32_t second) {
      return first < 0 || second < 0 ? first == second : labels.categories[first] == other.categories[second];
    }));
  }

  const Context& context_;
  const DatasetOptions& options_;
  Dataset& dataset_;
};

}  // namespace

void read_columns(const Context& context, const DatasetOptions& options, const InputTable& table, Dataset& dataset) {
  ColumnReader reader(context, options, dataset);
  std::vector<ColumnBuilder> beside_labels;
  if (options.labels_file.empty()) {
    reader.read_own_labels(table.labels);
  } else {
    beside_labels = reader.read_labels_file();
  }
  dataset.labels_were_named = dataset.has_labels() && !(options.labels.empty() && options.labels_file.empty());
  if (!options.with_columns) return;
  if (!options.metadata.empty()) reader.read_metadata_file();
  for (ColumnBuilder& builder : beside_labels) reader.add(std::move(builder), RowColumn::Role::metadata, false);
  for (const NamedColumn& column : table.columns) reader.read_own_column(column);
}

void mark_shown(std::span<const std::string> names, std::span<const std::string> headings,
                const std::function<void(size_t)>& mark) {
  for (const std::string& list : names) {
    const bool whole = std::ranges::count(headings, list) > 0;  // a heading may hold a comma
    for (const std::string& name : whole ? std::vector{list} : split_at_commas(list)) {
      const size_t place = find_heading(headings, name);
      if (place < headings.size()) mark(place);
      if (place == headings.size() && name != "all") {
        throw InputError(
            fmt::format("`show`: there is no column {}; {}", shown(name),
                        headings.empty() ? "the data has none" : "give all, or some of " + shown(headings, 60)));
      }
      for (size_t each = 0; place == headings.size() && each < headings.size(); ++each) mark(each);
    }
  }
}

}  // namespace aitch
