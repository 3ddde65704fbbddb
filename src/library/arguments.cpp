#include <fmt/format.h>
#include <filesystem>

#include "core/hash.hpp"
#include "library/arguments.hpp"
#include "store/collection.hpp"
#include "table/formats/companions.hpp"
#include "table/sample_sheet.hpp"

namespace aitch {

namespace {

std::string digest_of(std::span<const std::string> texts) {
  return fmt::format("{} of checksum {:08x}", texts.size(),
                     digest(fmt::format("{}", fmt::join(texts, "\t"))).low >> 32);
}

}  // namespace

template <class T>
void Arguments::add(const std::string& name, const T& value) {
  if constexpr (requires { value.has_value(); }) {
    value ? add(name, *value) : add(name, std::string("none"));
  } else if constexpr (std::ranges::range<T> && !std::is_same_v<T, std::string>) {
    add(name, value.size());
    for (const auto& each : value) add(name, each);
  } else {
    fields_.emplace_back(name, fmt::to_string(value));
  }
}

template <class... Values>
void Arguments::add_fields(std::string_view names, const Values&... values) {
  const auto next_name = [&] {
    const std::string_view name = names.substr(0, names.find(','));
    names.remove_prefix(std::min(names.size(), name.size() + 2));
    return fmt::format("`{}`", name);
  };
  (add(next_name(), values), ...);
}

void Arguments::add_file(const std::string& path) {
  if (path.empty()) return;
  files_.push_back(path);
  std::ranges::move(files_read_for(path), std::back_inserter(files_));
  std::error_code none;
  const auto bytes = static_cast<int64_t>(std::filesystem::file_size(path, none));
  add("the files", none ? path : fmt::format("{} of {} bytes", path, bytes));
}

template <>
void Arguments::add(const std::string& /*name*/, const Result& value) {
  const Result::State& state = value.state();
  std::vector<Bundle> bundles;
  if (state.own) bundles.push_back(*state.own);
  if (state.collection) {
    for (const auto& [name, part] : state.collection->parts) bundles.push_back(part);
    for (const char* text : {Collection::summary_name, Collection::view_name, "report.html"}) {
      if (state.collection->in_folder) files_.push_back(std::filesystem::path(state.collection->name) / text);
    }
  }
  for (const Bundle& bundle : bundles) {
    if (bundle.in_file()) files_.push_back(bundle.name());
    uint64_t sum = digest(bundle.text_attribute("identity")).low;
    for (const char* name : {"alpha", "lambda"}) {
      const std::vector values = bundle.has(name) && state.own ? bundle.read<double>(name) : std::vector<double>();
      sum = digest_bytes(std::as_bytes(std::span(values)), sum).low;
    }
    add("the model or result", fmt::format("one of checksum {:08x}", sum >> 32));
  }
}

// A structured binding does not compile unless it names every field, so none can be forgotten.
#define AITCH_FIELDS(Type, ...)                                \
  template <>                                                  \
  void Arguments::add(const std::string&, const Type& value) { \
    const auto& [__VA_ARGS__] = value;                         \
    add_fields(#__VA_ARGS__, __VA_ARGS__);                     \
  }

AITCH_FIELDS(ReadSettings, dataset, transpose, labels, labels_file, metadata, bin_names, header, skip_columns,
             keep_bins, drop_bins, as_is, as_counts, align_bins, empty_rows, where, samples, collapse, text, rows)

template <>
void Arguments::add(const std::string& name, const Histograms& value) {
  add("the number of files", value.paths.size());
  for (const std::string& path : value.paths) add_file(path);
  for (const std::string& path : {value.reading.labels_file, value.reading.metadata, value.reading.bin_names,
                                  value.reading.samples, value.reading.rows})
    add_file(path);
  try {
    for (const std::string& path : SampleSheet(value.reading.samples).paths) add_file(path);
  } catch (const InputError&) {  // opening the rows says what is wrong, on all ranks
  }
  add(name, value.reading);
  if (!value.table) return;
  const MemoryTable& table = *value.table;
  add("their bins", fmt::format("{} {} ones", table.matrix.bins, table.matrix.sparse() ? "sparse" : "dense"));
  for (const auto* texts : {&table.bin_names, &table.bin_descriptions, &table.bin_ids})
    add("the names of their bins", digest_of(*texts));
  add("their classes", table.labels ? digest_of(table.labels->categories) : "none");
  for (const MemoryColumn& column : table.metadata)
    add("their columns", column.name + " with " + digest_of(column.categories));
}

AITCH_FIELDS(MetricSettings, name, model, pseudocount, components)
AITCH_FIELDS(LearnSettings, method, select, select_clusters, grid, steps, batch)
AITCH_FIELDS(SearchSettings, k, recall, search, cells, bits, tables, probes, shortlist, sketch, epsilon)
AITCH_FIELDS(ClusterSettings, clusters, most_clusters, algorithm, restarts)
AITCH_FIELDS(NormalsSettings, truncation, sweeps, standardize)
AITCH_FIELDS(AtlasSettings, clusters, resolution, min_total, show, search, metric, learn, batch_key, excerpts,
             show_bins, vectors)
AITCH_FIELDS(ContrastSettings, by, levels, unit, within, adjust, groups, atlas, permutations, fdr, min_total, metric)
AITCH_FIELDS(QuerySettings, k, unknown_above, batch_key, independent)
AITCH_FIELDS(KnnSettings, metric, search, within, queries)
AITCH_FIELDS(RunSettings, metric, learn, search, cluster, clusters_given, queries)
AITCH_FIELDS(CompareSettings, models, metrics, components, sample)
AITCH_FIELDS(EmbedSettings, kind, standardize, truncation, sweeps)
AITCH_FIELDS(ClassifySettings, metric, embed, classifier, holdout, penalty, diffusion_time, landmarks, k, recall,
             queries, trained)
AITCH_FIELDS(KernelSettings, metric, embed, diffusion_time, rarefy, min_total, queries)
AITCH_FIELDS(ConvertSettings, expm1, min_total, min_rows_per_bin)
AITCH_FIELDS(SynthSettings, rows, bins, classes, depth)
AITCH_FIELDS(ExportSettings, markers, qiime, into, siblings)
AITCH_FIELDS(InfoSettings, k, clusters)
AITCH_FIELDS(Output, path, force, checkpoint, checkpoint_every, save, spare)
template void Arguments::add(const std::string&, const std::string&);
template void Arguments::add(const std::string&, const std::vector<std::string>&);
template void Arguments::add(const std::string&, const std::optional<double>&);

void Arguments::require_agreement(Communicator& comm) const {
  if (comm.ranks_in_process() == comm.size()) return;
  Message roots;
  for (const auto& [name, value] : fields_) roots.put_array(value);
  comm.broadcast(roots);
  comm.agree([&] {
    for (const auto& [name, value] : fields_) {
      if (const std::string theirs = roots.has_more() ? roots.take_text() : "none"; theirs != value) {
        throw InputError(
            fmt::format("the ranks differ in {}: rank 0 has {}, and rank {} has {}", name, theirs, comm.rank(), value));
      }
    }
    if (roots.has_more())
      throw InputError(fmt::format("the ranks differ in their arguments: rank {} has fewer", comm.rank()));
  });
}

}  // namespace aitch
