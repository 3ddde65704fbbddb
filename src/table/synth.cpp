#include <nlohmann/json.hpp>

#include "core/settings.hpp"
#include "store/matrix_stream.hpp"
#include "table/corpus.hpp"
#include "table/corpus_steps.hpp"
#include "table/synthetic_source.hpp"

namespace aitch {
namespace {

Rows<int32_t> as_integers(const Counts& counts) {
  Rows<int32_t> whole(counts.bins, counts.sparse);
  whole.values.assign(counts.values.begin(), counts.values.end());
  whole.indices = counts.indices;
  whole.offsets = counts.offsets;
  return whole;
}

/// Collective.
void generate(const Context& context, const SyntheticSource& source, size_t classes, BundleWriter& writer) {
  const auto phase = context.monitor.phase("generate");
  std::optional<size_t> my_entries;  // from which a sparse file is laid out
  if (source.sparse()) {
    stream_rows(context, source, "counting",
                [&](const Counts& block, int64_t) { my_entries = my_entries.value_or(0) + block.values.size(); });
    my_entries = my_entries.value_or(0);
  }
  std::vector<std::string> class_names(classes);
  for (size_t label = 0; label < classes; ++label) class_names[label] = fmt::format("class {}", label);
  MatrixStream<int32_t> matrix(context.comm, writer, context.comm.share(source.rows()).size(), source.bins(),
                               my_entries);
  writer.add_replicated_names("class_names", class_names);
  writer.reserve<int32_t>("labels", source.rows());
  writer.open();
  stream_rows(context, source, "generating", [&](const Counts& block, int64_t first_row) {
    matrix.append(as_integers(block));
    std::vector<int32_t> labels(block.size());
    for (size_t i = 0; i < labels.size(); ++i) labels[i] = source.label(first_row + static_cast<int64_t>(i));
    writer.write<int32_t>("labels", first_row, labels);
  });
}

}  // namespace

Bundle synthesize_rows(Store& store, const SynthSettings& settings) {
  const Context& context = store.context();
  require_between("rows", settings.rows, 1, 1e11);
  require_between("bins", settings.bins, 2, max_bins);
  require_between("classes", settings.classes, 1, 100000);
  require_between("depth", settings.depth, 1, 1e9);
  store.claim();
  Identity identity;
  identity.set("the command", "synth").set("--seed", context.seed).set("--rows", settings.rows);
  identity.set("--bins", settings.bins).set("--classes", settings.classes).set("--depth", settings.depth);
  const Step step = store.plan(identity);
  const SyntheticSource source(settings, context.seed);
  BundleWriter writer = step.writer("corpus");
  generate(context, source, settings.classes, writer);
  Bundle corpus =
      step.commit(writer, {{"data", {{"rows", source.rows()}, {"bins", source.bins()}, {"sparse", source.sparse()}}}});
  context.monitor.say(fmt::format("Wrote {}: {} {} rows of {} bins, in {} classes", corpus.name(), source.rows(),
                                  source.sparse() ? "sparse" : "dense", source.bins(), settings.classes));
  return corpus;
}

}  // namespace aitch
