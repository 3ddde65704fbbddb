#include "cli/input.hpp"

#include <nlohmann/json.hpp>

#include "core/hash.hpp"

namespace aitch {
namespace {

void declare_reading(const OptionSet& options, DatasetOptions& dataset) {
  const std::string& prefix = dataset.option_prefix;
  options.add(prefix + "dataset", dataset.matrix, "The matrix inside an HDF5 file (/X)").shown_as("PATH");
  options.flag(prefix + "transpose", dataset.transpose, "Samples are the columns");
  options.add(prefix + "labels", dataset.labels, "The dataset or column of labels (/labels, if present)")
      .shown_as("NAME");
  options.add(prefix + "labels-file", dataset.labels_file, "Take the labels from this file").shown_as("FILE");
}

Dataset open_beside(Job& job, DatasetOptions options, const std::string& output, const ExpectedBins* expected) {
  const auto phase = job.monitor().phase("open");
  options.scratch_folder = folder_of(output);
  return open_dataset(job.context(), options, expected);
}

}  // namespace

void InputOptions::declare(const OptionSet& options) {
  options.add("DATA", dataset.path, "The histograms, one a row").required().shown_as("FILE");
  const OptionSet input = options.section("Input");
  declare_reading(input, dataset);
  input.flag("--align-bins", dataset.align_bins, "Match bins to those of the model or corpus by name");
  input.add("--empty-rows", empty_rows, "What to do with rows of all zeros").one_of({"skip", "error"});
}

void InputOptions::declare_queries(const OptionSet& options) {
  const OptionSet queries = options.section("Queries");
  dataset.option_prefix = "--query-";
  queries.add("--queries", dataset.path, "Other histograms, with the bins of DATA").shown_as("FILE");
  declare_reading(queries, dataset);
}

InputOptions InputOptions::sharing(const InputOptions& corpus) const {
  InputOptions queries = *this;
  queries.dataset.align_bins = corpus.dataset.align_bins;
  queries.empty_rows = corpus.empty_rows;
  return queries;
}

Input::Input(Job& job, const InputOptions& options, const std::string& output, const ExpectedBins* expected)
    : job_(job),
      dataset_(open_beside(job, options.dataset, output, expected)),
      corpus_(job.context(), *dataset_.source, options.empty_rows == "error" ? EmptyRows::error : EmptyRows::skip) {}

std::string Input::fingerprint() {
  return fmt::format("{} x {} {:016x}", dataset_.source->rows(), dataset_.source->bins(), corpus_.survey().fingerprint);
}

Identity Input::identity() { return Identity().set("the data", fingerprint()).set("--seed", job_.context().seed); }

std::string Input::labels_fingerprint() {
  uint64_t sum = 0;
  for (size_t i = 0; i < dataset_.labels.size(); ++i) sum += mix(corpus_.my_rows().first + i, dataset_.labels[i]);
  return dataset_.has_labels() ? fmt::format("{:016x}", job_.comm().wrapping_sum(sum)) : "";
}

std::vector<int32_t> Input::filled_labels() {
  const std::vector<int64_t>& empty = corpus_.survey().my_empty_rows;
  std::vector<int32_t> labels;
  for (size_t i = 0; i < dataset_.labels.size(); ++i) {
    const int64_t row = corpus_.my_rows().first + static_cast<int64_t>(i);
    if (!std::ranges::binary_search(empty, row)) labels.push_back(dataset_.labels[i]);
  }
  return labels;
}

void Input::describe_rows(ResultWriter& writer) {
  if (dataset_.has_sample_names) writer.add_sharded_names("sample_names", dataset_.sample_names);
  if (!dataset_.bins.names.empty()) writer.add_replicated_names("feature_names", dataset_.bins.names);
  writer.add_sharded<int64_t>("empty_rows", corpus_.survey().my_empty_rows);
}

void Input::describe_queries(ResultWriter& writer) {
  if (dataset_.has_sample_names) writer.add_sharded_names("query_names", dataset_.sample_names);
  writer.add_sharded<int64_t>("empty_queries", corpus_.survey().my_empty_rows);
}

std::string Input::bin_name(size_t bin) const {
  return dataset_.bins.names.empty() ? fmt::format("bin {}", bin) : dataset_.bins.names[bin];
}

std::vector<std::string> Input::row_names(std::span<const int64_t> rows) {
  std::vector<std::string> names;
  Message mine;
  for (const int64_t row : rows) {
    if (dataset_.has_sample_names && corpus_.my_rows().contains(row)) {
      mine.put(names.size());
      mine.put_array(dataset_.sample_names[row - corpus_.my_rows().first]);
    }
    names.push_back(fmt::format("row {}", row));
  }
  for (Message& theirs : job_.comm().all_gather(std::move(mine))) {
    while (theirs.has_more()) {
      const auto place = theirs.take<size_t>();
      names[place] = theirs.take_text();
    }
  }
  return names;
}

Json Input::summary() {
  const RowSource& source = *dataset_.source;
  return {{"name", source.name()},
          {"rows", source.rows()},
          {"bins", source.bins()},
          {"sparse", source.sparse()},
          {"empty_rows", source.rows() - corpus_.survey().positions.total()},
          {"classes", dataset_.class_names.size()}};
}

}  // namespace aitch
