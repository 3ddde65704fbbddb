#include <cmath>

#include <nlohmann/json.hpp>

#include "metric/metric_choice.hpp"
#include "simplex/mapper.hpp"
#include "store/matrix_stream.hpp"
#include "store/metric_file.hpp"

namespace aitch {

Bundle transform_rows(Store& store, const Histograms& rows, const MetricSettings& settings) {
  const Context& context = store.context();
  store.claim();
  const MetricChoice choice(context, settings);
  choice.require_angular("transform");
  Input input(store, rows, {.bins = choice.expected_bins(), .may_all_be_empty = rows.table != nullptr});
  Corpus& corpus = input.corpus();
  size_t my_entries = 0;
  corpus.for_each_block([&](const Counts& block, int64_t) { my_entries += block.values.size(); });
  const Metric metric = choice.resolve(input);
  const Step step = store.plan(choice.identity(input, metric).set("the command", "transform"));

  Mapper mapper(metric);
  const Points layout = mapper.make_points(corpus.source().bins(), corpus.source().sparse());
  BundleWriter writer = step.writer("mapped");
  MatrixStream<float> matrix(context.comm, writer, corpus.my_rows().size(), layout.bins,
                             layout.sparse ? std::optional(my_entries) : std::nullopt);
  add_metric(writer, metric);
  writer.attribute("bins", std::vector{static_cast<int64_t>(corpus.source().bins())});
  input.describe_rows(writer);
  if (input.dataset().has_labels()) {
    writer.add_sharded<int32_t>("labels", input.dataset().labels());
    writer.add_replicated_names("class_names", input.dataset().class_names());
  }
  {
    const auto phase = context.monitor.phase("map");
    writer.open();
    corpus.for_each_block([&](const Counts& block, int64_t) {
      Points points = mapper.map(block);
      for (size_t row = 0; row < block.size(); ++row) {
        if (is_empty_row(block[row])) std::ranges::fill(points.values_of(row), NAN);
      }
      matrix.append(points);
    });
  }
  Bundle mapped = step.commit(writer, {{"data", input.summary()}, {"metric", metric.name}, {"columns", layout.bins}});
  context.monitor.say(fmt::format("Wrote {}: {} {} unit rows of {} columns, under the {} metric", mapped.name(),
                                  corpus.source().rows(), layout.sparse ? "sparse" : "dense", layout.bins,
                                  metric.name));
  return mapped;
}

}  // namespace aitch
