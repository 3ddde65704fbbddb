#include "io/dataset.hpp"

#include "io/bins.hpp"
#include "io/classes.hpp"
#include "io/content_checks.hpp"
#include "io/memory_table.hpp"
#include "io/open_table.hpp"

namespace aitch {

Dataset open_dataset(const Context& context, const DatasetOptions& options, const ExpectedBins* expected) {
  InputTable table = options.table != nullptr ? open_memory_table(context, options) : open_table(context, options);
  if (!options.are_points) warn_if_logged(context, *table.source, options.table == nullptr);
  warn_of_repeated_names(context, table, !options.labels_file.empty());
  fit_bins(context, table, expected, options);
  attach_labels_file(context, options, table);

  Dataset dataset{std::move(table.source), std::move(table.bins)};
  dataset.class_names = Classes(context, table.labels, &dataset.labels).names();
  dataset.reading = std::move(table.reading);
  dataset.are_points = options.are_points;
  dataset.has_sample_names = table.sample_names != nullptr;
  context.comm.agree([&] {
    if (table.sample_names) dataset.sample_names = table.sample_names->read(context.comm.share(dataset.source->rows()));
  });
  return dataset;
}

}  // namespace aitch
