#include "io/dataset.hpp"

#include "io/bins.hpp"
#include "io/columns.hpp"
#include "io/content_checks.hpp"
#include "io/joined_tables.hpp"
#include "io/memory_table.hpp"
#include "io/open_table.hpp"

namespace aitch {
namespace {

/// Collective.
Dataset complete(const Context& context, const DatasetOptions& options, InputTable table, bool joined) {
  warn_of_repeated_names(context, table, joined || !options.labels_file.empty() || !options.metadata_file.empty());
  const Range mine = context.comm.share(table.source->rows());
  Dataset dataset{std::move(table.source), std::move(table.bins), mine, table.sample_names != nullptr};
  dataset.reading = std::move(table.reading);
  dataset.are_points = options.are_points;
  dataset.names = table.sample_names;
  context.comm.agree([&] {
    if (table.sample_names && (!options.streams_names || !options.labels_file.empty()))
      dataset.sample_names = table.sample_names->read(mine);
  });
  read_columns(context, options, table, dataset);
  return dataset;
}

}  // namespace

Dataset open_dataset(const Context& context, const DatasetOptions& options, const ExpectedBins* expected) {
  InputTable table = options.table != nullptr ? open_memory_table(context, options) : open_table(context, options);
  fit_bins(context, table, expected, options);
  return complete(context, options, std::move(table), false);
}

Dataset open_joined(const Context& context, std::span<const std::string> paths, const DatasetOptions& options) {
  std::vector<InputTable> tables;
  DatasetOptions each = options;
  for (const std::string& path : paths) {
    each.path = path;
    tables.push_back(open_table(context, each));
  }
  return complete(context, each, join_tables(context, std::move(tables), paths, options), paths.size() > 1);
}

}  // namespace aitch
