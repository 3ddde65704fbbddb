#include <cmath>

#include <nlohmann/json.hpp>

#include "api/jobs.hpp"
#include "api/metric_choice.hpp"
#include "classify/distance_rows.hpp"
#include "core/settings.hpp"
#include "io/matrix_stream.hpp"
#include "io/metric_file.hpp"
#include "kernels/elementwise.hpp"
#include "parallel/memory.hpp"
#include "simplex/mapper.hpp"
#include "stages/memory_needs.hpp"

namespace aitch {
namespace {

constexpr int64_t max_columns = 65536;
constexpr int64_t max_entries = max_columns * max_columns;
constexpr size_t stripe_rows = 32;

void check_size(const Job& job, const RowSource& corpus, const RowSource& asked, size_t components) {
  if (corpus.rows() > max_columns || asked.rows() > max_entries / corpus.rows()) {
    throw InputError(
        fmt::format("the matrix would have {} rows and {} columns, and kernel writes up to {} columns and {} entries; "
                    "use a subset, "
                    "or aitch knn for the nearest rows alone",
                    asked.rows(), corpus.rows(), max_columns, max_entries));
  }
  const auto values = static_cast<double>(components > 0 ? corpus.rows() * components : corpus.entries());
  const double point_bytes = values * (corpus.sparse() && components == 0 ? 8 : 4);
  require_memory(job.context(), {point_bytes, (64 << 20) + (corpus.sparse() ? 2 : 1) * point_bytes}, "kernel");
}

class KernelJob {
 public:
  explicit KernelJob(KernelRequest request) : request_(std::move(request)) {}

  void run(Job& job) {
    require_between("diffusion_time", request_.diffusion_time, 1e-6, 1e6);
    job.check_output(request_.output);
    const MetricChoice choice(job, request_.metric);
    if (request_.diffusion_time) choice.require_angular("`diffusion_time`");
    Input input(job, request_.input, request_.output, choice.expected_bins());
    std::optional<Input> queries;
    if (request_.queries.given())
      queries.emplace(job, request_.queries.sharing(request_.input), request_.output, &input.dataset().bins);
    Corpus& asked = (queries ? *queries : input).corpus();
    check_size(job, input.corpus().source(), asked.source(), choice.components());

    const Metric metric = choice.resolve(input);
    const Points columns = job.comm().concatenate_rows(input.corpus().load(metric).points);
    const std::vector<int64_t> empty_columns = job.comm().concatenate(input.corpus().survey().my_empty_rows);
    Identity identity = input.identity().set("the command", "kernel").set("the metric", metric_fingerprint(metric));
    if (queries) identity.set("--queries", queries->fingerprint());
    if (request_.diffusion_time) identity.set("--diffusion-time", *request_.diffusion_time);
    job.claim_output(request_.output, identity);

    const size_t width = input.corpus().source().rows();
    const double bytes = static_cast<double>(asked.source().rows()) * static_cast<double>(width * sizeof(float));
    job.monitor().note(fmt::format("the matrix is {} x {}, and will take {} on disk", asked.source().rows(), width,
                                   format_size(bytes)));
    ResultWriter writer(job.comm(), request_.output, job.provenance("matrix", identity));
    MatrixStream<float> matrix(job.comm(), writer, asked.my_rows().size(), width, std::nullopt);
    add_metric(writer, metric);
    if (request_.diffusion_time) writer.attribute("diffusion_time", *request_.diffusion_time);
    input.describe_rows(writer);
    if (queries) queries->describe_queries(writer);
    {
      const auto phase = job.monitor().phase("kernel");
      Mapper mapper(metric);
      const DistanceRows distances(request_.diffusion_time ? Distance::angle : metric.distance, columns);
      writer.open();
      asked.for_each_block([&](const Counts& block, int64_t) {
        for (size_t first = 0; first < block.size(); first += stripe_rows) {
          const Counts counts = block.slice(batch_at(first, stripe_rows, block.size()));
          matrix.append(finish(distances.of(mapper.map(counts).with_layout(columns.sparse)), counts, empty_columns));
        }
      });
    }
    Json summary{{"data", input.summary()}, {"metric", metric.name}};
    if (queries) summary["queries"] = queries->summary();
    if (request_.diffusion_time) summary["diffusion_time"] = *request_.diffusion_time;
    job.commit(writer, summary);
    job.say(fmt::format("Wrote {}: {} by {} {} under the {} metric", request_.output, asked.source().rows(), width,
                        request_.diffusion_time ? "values of the diffusion kernel" : "distances", metric.name));
  }

 private:
  /// Applies the kernel if it was asked for, and gives empty rows and columns their NaN.
  Points finish(Points filled, const Counts& counts, std::span<const int64_t> empty_columns) const {
    if (request_.diffusion_time) {
      for (float& value : filled.values) value = static_cast<float>(-double{value} * value / *request_.diffusion_time);
      kernels::exp_in_place(filled.values);
    }
    Points stripe(filled.bins + empty_columns.size(), false);
    stripe.values.assign(counts.size() * stripe.bins, NAN);
    for (size_t row = 0; row < counts.size(); ++row) {
      if (is_empty_row(counts[row])) continue;
      const std::span<const float> values = filled[row].values;
      const std::span<float> out = stripe.values_of(row);
      for (size_t column = 0, skipped = 0; column < out.size(); ++column) {
        if (skipped < empty_columns.size() && empty_columns[skipped] == column) {
          ++skipped;
        } else {
          out[column] = values[column - skipped];
        }
      }
    }
    return stripe;
  }

  KernelRequest request_;
};

}  // namespace

void perform(Job& job, const KernelRequest& request) { KernelJob(request).run(job); }

}  // namespace aitch
