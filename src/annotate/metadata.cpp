#include "annotate/metadata.hpp"

#include <fmt/core.h>

#include "annotate/metadata_files.hpp"
#include "formats/companions.hpp"
#include "formats/readers.hpp"
#include "formats/record_reader.hpp"
#include "io/memory_table.hpp"

namespace aitch {
namespace {

enum class Role { data, labels, metadata };

std::vector<ColumnBuilder> read_columns(const std::string& path, Role role, const DatasetOptions& options,
                                        const Dataset& dataset, Range my_rows) {
  const Format format = detect_format(path);
  const RowFinder rows(dataset, my_rows, role != Role::data);
  if (role == Role::data && options.transpose) return {};  // what the file says of its rows is about our bins
  if (format == Format::hdf5) return read_hdf5_metadata(path, rows);
  if (format == Format::biom_json) return read_biom_metadata(path, rows);
  if (role == Role::data || format == Format::array) return {};
  // So short a file may have no header, and has nothing but the labels.
  if (role == Role::labels && options.labels.empty() && find_dialect(path, false).width <= 2) return {};
  return read_table_metadata(path, rows);
}

std::vector<ColumnBuilder> take_columns(const MemoryTable& table, Range my_rows) {
  std::vector<ColumnBuilder> builders;
  for (const auto& column : table.metadata) {
    ColumnBuilder& builder = builders.emplace_back(column->name(), my_rows.size());
    if (!column->categories().empty()) builder.declare(ColumnBuilder::Kind::categories, column->categories());
    ColumnCursor texts(column.get(), my_rows);
    for (size_t row = 0; row < my_rows.size(); ++row) builder.set(row, texts.next());
  }
  return builders;
}

/// Collective.
bool says_the_same(Communicator& comm, const MetadataColumn& one, const MetadataColumn& other) {
  if (one.is_numeric() || other.is_numeric()) return false;
  return !comm.any(!std::ranges::equal(one.codes, other.codes, [&](int32_t first, int32_t second) {
    return first < 0 || second < 0 ? first == second : one.categories[first] == other.categories[second];
  }));
}

/// Collective. Returns how many of `builders` were of use.
size_t add_columns(const Context& context, std::vector<ColumnBuilder> builders, Metadata& metadata) {
  std::vector<MetadataColumn>& columns = metadata.columns;
  size_t useful = 0;
  for (ColumnBuilder& builder : builders) {
    const std::string name = builder.name();
    std::optional<MetadataColumn> column = std::move(builder).finish(context.comm);
    useful += column ? 1 : 0;
    if (std::ranges::count(columns, name, &MetadataColumn::name) > 0) continue;
    if (!column) {
      if (std::ranges::count(metadata.left_out, name) == 0) metadata.left_out.push_back(name);
    } else if (!columns.empty() && columns[0].is_labels && columns[0].name == "labels" &&
               says_the_same(context.comm, columns[0], *column)) {
      columns[0].name = name;
    } else if (columns.size() < max_metadata_columns) {
      columns.push_back(std::move(*column));
    } else {
      context.monitor.warn(fmt::format("the report shows only the first {} metadata columns", max_metadata_columns));
      break;
    }
  }
  return useful;
}

}  // namespace

Metadata read_metadata(const Context& context, const DatasetOptions& options, const std::string& metadata_file,
                       const Dataset& dataset, Range my_rows) {
  const auto phase = context.monitor.phase("metadata");
  Metadata metadata;
  const std::string labels_name =
      options.labels.empty() ? "labels" : options.labels.substr(options.labels.rfind('/') + 1);
  if (dataset.class_names.size() > max_categories) {
    metadata.left_out.push_back(labels_name);
  } else if (dataset.has_labels()) {
    metadata.columns.push_back({labels_name, dataset.class_names, dataset.labels, {}, true});
  }
  if (options.table != nullptr) {
    add_columns(context, take_columns(*options.table, my_rows), metadata);
    return metadata;
  }
  const auto add_file = [&](const std::string& path, Role role) {
    std::vector<ColumnBuilder> builders;
    context.comm.agree([&] { builders = read_columns(matrix_file_of(path), role, options, dataset, my_rows); });
    return add_columns(context, std::move(builders), metadata);
  };
  if (!metadata_file.empty() && add_file(metadata_file, Role::metadata) == 0) {
    throw InputError(
        fmt::format("{} has no column that tells the rows of {} apart; give `metadata` a table with a header, and with "
                    "the rows' names in its first column",
                    metadata_file, dataset.source->name()));
  }
  for (const auto& [path, role] : {std::pair{options.labels_file, Role::labels}, {options.path, Role::data}}) {
    try {
      if (!path.empty()) add_file(path, role);
    } catch (const InputError& error) {  // nobody asked for these columns, so they must not stop the work
      context.monitor.warn(fmt::format("the report goes without the metadata of {}: {}", path, error.what()));
    }
  }
  return metadata;
}

}  // namespace aitch
