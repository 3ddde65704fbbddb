#include <nlohmann/json.hpp>

#include "api/jobs.hpp"
#include "core/settings.hpp"
#include "io/matrix_stream.hpp"
#include "synth/synthetic_source.hpp"

namespace aitch {
namespace {

Rows<int32_t> as_integers(Counts counts) {
  Rows<int32_t> whole(counts.bins, counts.sparse);
  whole.values.resize(counts.values.size());
  std::ranges::copy(counts.values, whole.values.begin());
  whole.indices = std::move(counts.indices);
  whole.offsets = std::move(counts.offsets);
  return whole;
}

/// Collective. Calls `visit` on each block of this rank's rows, and agrees on errors as it goes.
void for_each_block(const Context& context, const RowSource& source, std::string_view task,
                    const std::function<void(Range)>& visit) {
  const Range mine = context.comm.share(source.rows());
  const size_t block_rows = std::max<size_t>(divide_up(1 << 17, source.bins()), 64), stretch = 256 * block_rows;
  for (size_t start = 0; start < divide_up(source.rows(), context.comm.size()); start += stretch) {
    context.comm.agree([&] {
      const Range part = batch_at(mine.first + start, stretch, mine.end);
      for (int64_t first = part.first; first < part.end; first += block_rows) {
        visit(batch_at(first, block_rows, part.end));
        context.monitor.progress(task, static_cast<double>(first - mine.first), static_cast<double>(mine.size()));
      }
    });
  }
}

class SynthJob {
 public:
  explicit SynthJob(SynthRequest request) : request_(std::move(request)) {}

  void run(Job& job) {
    require_between("rows", request_.synth.rows, 1, 1e11);
    require_between("bins", request_.synth.bins, 2, max_bins);
    require_between("classes", request_.synth.classes, 1, 100000);
    require_between("depth", request_.synth.depth, 1, 1e9);
    job.check_output(request_.output);
    request_.synth.seed = job.context().seed;
    Identity identity;
    identity.set("the command", "synth").set("--seed", request_.synth.seed).set("--rows", request_.synth.rows);
    identity.set("--bins", request_.synth.bins)
        .set("--classes", request_.synth.classes)
        .set("--depth", request_.synth.depth);
    job.claim_output(request_.output, identity);

    const SyntheticSource source(request_.synth);
    ResultWriter writer(job.comm(), request_.output, job.provenance("corpus", identity));
    generate(job.context(), source, writer);
    job.commit(writer, {{"data", {{"rows", source.rows()}, {"bins", source.bins()}, {"sparse", source.sparse()}}}});
    job.say(fmt::format("Wrote {}: {} {} rows of {} bins, in {} classes", request_.output, source.rows(),
                        source.sparse() ? "sparse" : "dense", source.bins(), request_.synth.classes));
  }

 private:
  void generate(const Context& context, const SyntheticSource& source, ResultWriter& writer) {
    const auto phase = context.monitor.phase("generate");
    // A sparse file is laid out from its number of values. Blocks that fit the budget are kept, not drawn twice.
    std::optional<size_t> my_entries;
    std::map<int64_t, Rows<int32_t>> kept;
    if (source.sparse()) {
      size_t entries = 0, bytes = 0;
      for_each_block(context, source, "counting", [&](Range range) {
        Rows<int32_t> block = as_integers(source.read(range));
        entries += block.values.size();
        bytes += 2 * block.bytes();  // with its spare capacity
        if (bytes <= std::min(context.memory_bytes / 4, most_kept_bytes)) kept[range.first] = std::move(block);
      });
      my_entries = entries;
    }

    std::vector<std::string> class_names(request_.synth.classes);
    for (size_t label = 0; label < class_names.size(); ++label) class_names[label] = fmt::format("class {}", label);
    MatrixStream<int32_t> matrix(context.comm, writer, context.comm.share(source.rows()).size(), source.bins(),
                                 my_entries);
    writer.add_replicated_names("class_names", class_names);
    writer.reserve<int32_t>("labels", source.rows());
    writer.open();
    for_each_block(context, source, "generating", [&](Range range) {
      auto found = kept.extract(range.first);
      matrix.append(found ? std::move(found.mapped()) : as_integers(source.read(range)));
      std::vector<int32_t> labels(range.size());
      for (size_t i = 0; i < labels.size(); ++i) labels[i] = source.label(range.first + i);
      writer.write<int32_t>("labels", range.first, labels);
    });
  }

  static constexpr size_t most_kept_bytes = size_t{256} << 20;

  SynthRequest request_;
};

}  // namespace

void perform(Job& job, const SynthRequest& request) { SynthJob(request).run(job); }

}  // namespace aitch
