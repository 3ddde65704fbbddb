#include <cmath>

#include <nlohmann/json.hpp>

#include "api/jobs.hpp"
#include "api/metric_choice.hpp"
#include "io/matrix_stream.hpp"
#include "io/metric_file.hpp"
#include "simplex/mapper.hpp"

namespace aitch {

void perform(Job& job, const TransformRequest& request) {
  job.check_output(request.output);
  const MetricChoice choice(job, request.metric);
  choice.require_angular("transform");
  Input input(job, request.input, request.output, choice.expected_bins());
  Corpus& corpus = input.corpus();
  size_t my_entries = 0;
  corpus.for_each_block([&](const Counts& block, int64_t) { my_entries += block.values.size(); });
  const Metric metric = choice.resolve(input);
  const Identity identity = choice.identity(input, metric).set("the command", "transform");
  job.claim_output(request.output, identity);

  Mapper mapper(metric);
  const Points layout = mapper.make_points(corpus.source().bins(), corpus.source().sparse());
  ResultWriter writer(job.comm(), request.output, job.provenance("mapped", identity));
  MatrixStream<float> matrix(job.comm(), writer, corpus.my_rows().size(), layout.bins,
                             layout.sparse ? std::optional(my_entries) : std::nullopt);
  add_metric(writer, metric);
  writer.attribute("bins", std::vector{static_cast<int64_t>(corpus.source().bins())});
  input.describe_rows(writer);
  if (input.dataset().has_labels()) {
    writer.add_sharded<int32_t>("labels", input.dataset().labels());
    writer.add_replicated_names("class_names", input.dataset().class_names());
  }
  {
    const auto phase = job.monitor().phase("map");
    writer.open();
    corpus.for_each_block([&](const Counts& block, int64_t) {
      Points points = mapper.map(block);
      for (size_t row = 0; row < block.size(); ++row) {
        if (is_empty_row(block[row])) std::ranges::fill(points.values_of(row), NAN);
      }
      matrix.append(points);
    });
  }
  job.commit(writer, {{"data", input.summary()}, {"metric", metric.name}, {"columns", layout.bins}});
  job.say(fmt::format("Wrote {}: {} {} unit rows of {} columns, under the {} metric", request.output,
                      corpus.source().rows(), layout.sparse ? "sparse" : "dense", layout.bins, metric.name));
}

}  // namespace aitch
