#include <cmath>

#include <nlohmann/json.hpp>

#include "classify/distance_rows.hpp"
#include "classify/mapping.hpp"
#include "classify/steps.hpp"
#include "core/settings.hpp"
#include "kernels/elementwise.hpp"
#include "normals/heat_kernel.hpp"
#include "parallel/memory.hpp"
#include "simplex/mapper.hpp"
#include "store/matrix_stream.hpp"
#include "table/memory_needs.hpp"

namespace aitch {
namespace {

constexpr int64_t widest_matrix = 65536;
constexpr int64_t max_entries = widest_matrix * widest_matrix;
constexpr size_t stripe_rows = 32;

void check_size(const Context& context, const RowSource& corpus, const RowSource& asked, size_t components) {
  if (corpus.rows() > widest_matrix || asked.rows() > max_entries / corpus.rows()) {
    throw InputError(
        fmt::format("the matrix would have {} rows and {} columns, and kernel writes up to {} columns and {} entries; "
                    "use a subset, "
                    "or aitch knn for the nearest rows alone",
                    asked.rows(), corpus.rows(), widest_matrix, max_entries));
  }
  const auto values = static_cast<double>(components > 0 ? corpus.rows() * components : corpus.entries());
  const double point_bytes = values * (corpus.sparse() && components == 0 ? 8 : 4);
  require_memory(context, {point_bytes, (64 << 20) + (corpus.sparse() ? 2 : 1) * point_bytes}, "kernel");
}

class KernelJob {
 public:
  explicit KernelJob(const KernelSettings& settings) : settings_(settings) {}

  Bundle run(Store& store, const Histograms& rows) const {
    const Context& context = store.context();

    require_between("diffusion_time", settings_.diffusion_time, 1e-6, 1e6);
    store.claim();
    const std::unique_ptr<Mapping> mapping = choose_mapping(context, settings_.metric, settings_.embed);
    if (settings_.diffusion_time) mapping->require_curved("`diffusion_time`");
    Input input(store, rows, mapping->needs());
    const std::unique_ptr<Input> queries = input.open_queries(store, settings_.queries);
    if (settings_.min_total && !settings_.rarefy) throw InputError("`min_total` belongs to `rarefy`; give that too");
    if (settings_.rarefy) {
      if (queries || input.dataset().are_points)
        throw InputError("`rarefy` is for the distances among one table of counts; leave out `queries` and `embed`");
      input.leave_out_rows(settings_.min_total);
      input.rarefy();
      const Screening& found = input.screening();
      if (found.shallow + found.alone > 0)
        context.monitor.say(left_out_finding(found.shallow, found.min_total, found.alone) + ".");
    }
    Corpus& asked = (queries ? *queries : input).corpus();
    check_size(context, input.corpus().source(), asked.source(), mapping->components());

    mapping->prepare(input);
    Identity identity = mapping->identity(input).set("the command", "kernel");
    if (queries) identity.set("--queries", queries->fingerprint());
    if (settings_.diffusion_time) identity.set("--diffusion-time", *settings_.diffusion_time);
    const Step step = store.plan(identity);
    mapping->fit(input);
    const Shard shard = mapping->load(input);
    const Points columns = context.comm.concatenate_rows(shard.points);

    const size_t width = input.corpus().source().rows();
    const double bytes = static_cast<double>(asked.source().rows()) * static_cast<double>(width * sizeof(float));
    context.monitor.note(fmt::format("the matrix is {} x {}, and will take {} on disk", asked.source().rows(), width,
                                     format_size(bytes)));
    BundleWriter writer = step.writer("matrix");
    MatrixStream<float> matrix(context.comm, writer, asked.my_rows().size(), width, std::nullopt);
    mapping->add_to(writer);
    if (settings_.diffusion_time) writer.attribute("diffusion_time", *settings_.diffusion_time);
    input.describe_rows(writer);
    if (queries) queries->describe_queries(writer);
    {
      const auto phase = context.monitor.phase("kernel");
      writer.open();
      if (const Metric* metric = mapping->metric()) {
        const std::vector<int64_t> empty_columns = context.comm.concatenate(input.corpus().survey().my_empty_rows);
        write_histograms(*metric, asked, columns, empty_columns, matrix);
      } else {
        write_points(*mapping->embedding(), asked, columns, matrix);
      }
    }
    Json summary{{"data", input.summary()}, {"metric", mapping->name()}};
    const std::vector<float> depths = context.comm.concatenate(shard.log_totals);
    if (!depths.empty()) summary["depth_ratio"] = std::exp(std::ranges::max(depths) - std::ranges::min(depths));
    mapping->summarize(summary);
    if (queries) summary["queries"] = queries->summary();
    if (settings_.diffusion_time) summary["diffusion_time"] = *settings_.diffusion_time;
    Bundle made = step.commit(writer, summary);
    context.monitor.say(fmt::format(
        "Wrote {}: {} by {} {} {}", made.name(), asked.source().rows(), width,
        settings_.diffusion_time ? "values of the diffusion kernel" : "distances",
        mapping->metric() != nullptr ? fmt::format("under the {} metric", mapping->name()) : "among normals"));
    return made;
  }

 private:
  /// Collective.
  void write_histograms(const Metric& metric, Corpus& asked, const Points& columns,
                        std::span<const int64_t> empty_columns, MatrixStream<float>& matrix) const {
    Mapper mapper(metric);
    const DistanceRows distances(settings_.diffusion_time ? Distance::angle : metric.distance, columns);
    asked.for_each_block([&](const Counts& block, int64_t) {
      for (size_t first = 0; first < block.size(); first += stripe_rows) {
        const Counts counts = block.slice(batch_at(first, stripe_rows, block.size()));
        matrix.append(finish(distances.of(mapper.map(counts).with_layout(columns.sparse)), counts, empty_columns));
      }
    });
  }

  /// Collective.
  void write_points(const Embedding& embedding, Corpus& asked, const Points& columns,
                    MatrixStream<float>& matrix) const {
    const PosteriorMean mean = mean_kernel_or_distance(embedding, settings_.diffusion_time);
    const auto width = static_cast<int64_t>(columns.size());
    const size_t height = std::min<size_t>(512, (size_t{8} << 20) / width);  // tall stripes are quicker; up to 32 MB
    asked.for_each_block([&](const Counts& block, int64_t) {
      for (size_t first = 0; first < block.size(); first += height) {
        const Points rows = embedding.embed(embedding.frame.place(block.slice(batch_at(first, height, block.size()))));
        matrix.append(mean.between(rows, {0, static_cast<int64_t>(rows.size())}, columns, {0, width}));
      }
    });
  }

  /// Applies the kernel if it was asked for, and gives empty rows and columns their NaN.
  Points finish(Points filled, const Counts& counts, std::span<const int64_t> empty_columns) const {
    if (settings_.diffusion_time) {
      for (float& value : filled.values) value = static_cast<float>(-double{value} * value / *settings_.diffusion_time);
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

  const KernelSettings& settings_;
};

}  // namespace

Bundle kernel_matrix(Store& store, const Histograms& rows, const KernelSettings& settings) {
  return KernelJob(settings).run(store, rows);
}

}  // namespace aitch
