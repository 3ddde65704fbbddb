#include "table/dataset.hpp"

#include "table/bin_choice.hpp"
#include "table/bins.hpp"
#include "table/columns.hpp"
#include "table/content_checks.hpp"
#include "table/corpus.hpp"
#include "table/joined_tables.hpp"
#include "table/memory_table.hpp"
#include "table/open_table.hpp"
#include "table/sample_sheet.hpp"
#include "table/taxonomy.hpp"
#include "table/text_table.hpp"

namespace aitch {
namespace {

/// Collective.
Dataset complete(const Context& context, const DatasetOptions& options, InputTable table, bool joined) {
  warn_of_repeated_names(context, table, joined || !options.labels_file.empty() || !options.metadata.empty());
  const Range mine = row_owners_of(*table.source, context.comm).of(context.comm.rank());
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

/// Collective.
Dataset open_texts(const Context& context, std::span<const std::string> paths, DatasetOptions options,
                   const SampleSheet& sheet, const Bins* expected) {
  std::vector<std::string> excerpts;
  InputTable table = count_words(context, paths, options, sheet, expected, excerpts);
  options.path = table.source->name();
  table.is_own = true;
  if (expected == nullptr) choose_bins(context, options, table);
  for (const std::string& note : table.reading.notes) context.monitor.note(note);
  Dataset dataset = complete(context, options, std::move(table), paths.size() > 1);
  dataset.files = paths.size();
  dataset.excerpts = std::move(excerpts);
  return dataset;
}

}  // namespace

Dataset open_dataset(const Context& context, std::span<const std::string> paths, DatasetOptions options,
                     const Bins* expected) {
  std::optional<SampleSheet> sheet;
  context.comm.agree([&] { sheet.emplace(options.samples); });
  const bool listed = !options.samples.empty();
  if (listed && (!paths.empty() || options.table != nullptr))
    throw InputError("`samples` lists the files; give no others beside it");
  if (listed) paths = sheet->paths;
  if (holds_texts(context.comm, paths, options, expected)) return open_texts(context, paths, options, *sheet, expected);
  std::vector<InputTable> tables;
  if (options.table != nullptr) {
    options.path = options.table->name;
    tables.push_back(open_memory_table(context, options));
  }
  std::ranges::move(open_tables(context, options, paths), std::back_inserter(tables));
  if (!paths.empty()) options.path = paths.back();
  if (tables.empty()) throw InputError("no rows were given; name a file, or give `samples`");
  for (size_t line = 0; line < sheet->paths.size(); ++line) sheet->describe(line, tables[line]);
  for (InputTable& table : options.collapse.empty() ? std::span<InputTable>() : tables) {
    collapse_bins(options, table);
    context.monitor.note(table.reading.notes.back());
  }
  DatasetOptions joining = options;
  joining.align_bins = options.align_bins || options.joins_by_name || listed;
  InputTable table =
      tables.size() == 1 && !listed ? std::move(tables[0]) : join_tables(context, std::move(tables), paths, joining);
  fit_bins(context, table, expected, options);
  Dataset dataset = complete(context, options, std::move(table), paths.size() > 1);
  dataset.files = paths.size();
  return dataset;
}

}  // namespace aitch
