#include "io/dataset.hpp"

#include <set>

#include <fmt/core.h>

#include "io/hdf5_source.hpp"

namespace aitch {
namespace {

constexpr size_t max_classes = 100'000;

std::unique_ptr<RowSource> open_matrix(const hdf5::File& file, const DatasetOptions& options, size_t memory_bytes) {
  const std::string matrix = options.matrix.empty() ? "X" : options.matrix;
  if (!file.is_group(matrix)) return open_dense_source(file, matrix, options.transpose, memory_bytes);
  const std::vector<double> shape = file.number_attribute("shape", matrix);
  const auto is_count = [](double value) { return value >= 0 && value < 1e18; };
  const std::string rows_compressed = options.transpose ? "csc_matrix" : "csr_matrix";
  if (file.text_attribute("encoding-type", matrix) != rows_compressed || shape.size() != 2 ||
      !std::ranges::all_of(shape, is_count)) {
    throw InputError(fmt::format("{}: {} is a group, but not an AnnData {}", file.path(), matrix, rows_compressed));
  }
  return open_csr_source(file, matrix, static_cast<int64_t>(shape[options.transpose ? 1 : 0]),
                         static_cast<size_t>(shape[options.transpose ? 0 : 1]), memory_bytes);
}

/// A list with one entry for each row of `source`, or each bin.
hdf5::Array open_list(const hdf5::File& file, const std::string& name, const RowSource& source, bool for_rows,
                      const DatasetOptions& options) {
  hdf5::Array list = file.array(name);
  const auto bins = static_cast<int64_t>(source.bins());
  if (list.rows() == (for_rows ? source.rows() : bins)) return list;
  const bool fits_other_way = list.rows() == (for_rows ? bins : source.rows());
  throw InputError(fmt::format(
      "{} has {} entries, but the table is {} x {} (rows x bins); {}", list.name(), list.rows(), source.rows(), bins,
      fits_other_way
          ? fmt::format("{} {}transpose", options.transpose ? "leave out" : "if samples are the columns, use",
                        options.option_prefix)
          : fmt::format("it needs one for each {}", for_rows ? "row" : "bin")));
}

/// Collective. Numbers the classes in the order of their names, shorter names first so that 2 precedes 10.
void number_classes(Communicator& comm, const std::vector<std::string>& labels, Dataset& dataset) {
  const auto before = [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  };
  std::set<std::string, decltype(before)> classes(before);
  for (const std::string& label : labels) {
    if (!label.empty() && classes.size() <= max_classes) classes.insert(label);
  }
  Message mine;
  for (const std::string& name : classes) mine.put_array(name);
  for (Message& theirs : comm.all_gather(std::move(mine))) {
    while (theirs.has_more()) classes.insert(theirs.take_text());
  }
  if (classes.size() > max_classes) {
    throw InputError(
        fmt::format("{} has labels of over {} classes; choose others", dataset.source->name(), max_classes));
  }
  dataset.class_names.assign(classes.begin(), classes.end());
  for (const std::string& label : labels) {
    const auto place = std::ranges::lower_bound(dataset.class_names, label, before) - dataset.class_names.begin();
    dataset.labels.push_back(label.empty() ? -1 : static_cast<int32_t>(place));
  }
}

/// Collective.
void read_labels(Communicator& comm, const hdf5::File& file, const DatasetOptions& options, Dataset& dataset) {
  const std::string name = options.labels.empty() ? "labels" : options.labels;
  if (options.labels.empty() && !file.has(name)) return;
  const Range mine = comm.share(dataset.source->rows());
  std::vector<std::string> texts;
  comm.agree([&] {
    const hdf5::Array labels = open_list(file, name, *dataset.source, true, options);
    if (labels.kind() == hdf5::Array::Kind::integer && labels.shape().size() == 1 &&
        (name == "labels" || name == "/labels") && file.has("class_names")) {
      const hdf5::Array classes = file.array("class_names");
      dataset.class_names = classes.read_texts({0, classes.rows()});
      for (const int32_t label : labels.read<int32_t>(mine)) {
        if (label < -1 || label >= classes.rows()) {
          throw InputError(fmt::format("{} holds {} at row {}, but /class_names has {} names; use -1 for no label",
                                       labels.name(), label, mine.first + dataset.labels.size(), classes.rows()));
        }
        dataset.labels.push_back(label);
      }
      return;
    }
    texts = labels.read_texts(mine);
    for (std::string& text : texts) {
      if (labels.numeric() && (text == "-1" || text == "nan")) text.clear();
    }
  });
  if (!dataset.has_labels()) number_classes(comm, texts, dataset);
  if (!dataset.has_labels()) dataset.labels.clear();
}

void require_bins(const ExpectedBins& own, const ExpectedBins& expected) {
  const std::string remedy = "give them the same bins, or match bins by name with --align-bins";
  if (own.count != expected.count) {
    throw InputError(
        fmt::format("{} has {} bins, but {} has {}; {}", own.owner, own.count, expected.owner, expected.count, remedy));
  }
  for (size_t bin = 0; bin < std::min(own.names.size(), expected.names.size()); ++bin) {
    if (own.names[bin] == expected.names[bin]) continue;
    throw InputError(fmt::format("bin {} is '{}' in {}, but '{}' in {}; {}", bin, own.names[bin], own.owner,
                                 expected.names[bin], expected.owner, remedy));
  }
}

}  // namespace

Dataset open_dataset(const Context& context, const DatasetOptions& options, const ExpectedBins* expected) {
  Dataset dataset;
  std::optional<hdf5::File> file;
  context.comm.agree([&] {
    file.emplace(options.path);
    dataset.source = open_matrix(*file, options, context.memory_bytes);
    const RowSource& source = *dataset.source;
    dataset.bins = {options.path, source.bins()};
    if (file->has("feature_names")) {
      const hdf5::Array names = open_list(*file, "feature_names", source, false, options);
      dataset.bins.names = names.read_texts({0, names.rows()});
    }
    dataset.has_sample_names = file->has("sample_names");
    if (dataset.has_sample_names) {
      dataset.sample_names =
          open_list(*file, "sample_names", source, true, options).read_texts(context.comm.share(source.rows()));
    }
    if (expected != nullptr) require_bins(dataset.bins, *expected);
  });
  read_labels(context.comm, *file, options, dataset);
  return dataset;
}

}  // namespace aitch
