#pragma once

#include <optional>

#include "cli/job.hpp"
#include "io/dataset.hpp"
#include "stages/corpus.hpp"

namespace aitch {

struct InputOptions {
  DatasetOptions dataset;
  std::string empty_rows = "skip";

  /// DATA, and the options that say how to read it.
  void declare(const OptionSet& options);
  /// The same without DATA.
  void declare_reading(const OptionSet& options);
  /// --queries, and its --query-* options.
  void declare_queries(const OptionSet& options);
  bool given() const { return !dataset.path.empty(); }
  /// These query options, with the settings that they share with the corpus's.
  InputOptions sharing(const InputOptions& corpus) const;
};

/// An opened corpus, or set of queries, with its names and labels. Everything is collective.
class Input {
 public:
  /// `output` is the result's path; a temporary corpus, if one is needed, goes beside it.
  Input(Job& job, const InputOptions& options, const std::string& output, const ExpectedBins* expected = nullptr);

  const Dataset& dataset() const { return dataset_; }
  Corpus& corpus() { return corpus_; }

  /// The data's fingerprint, its names and the seed: the start of any result's identity.
  Identity identity();
  std::string fingerprint();
  /// For identities of results that labels decide.
  std::string labels_fingerprint();

  /// The labels of this rank's filled rows, in the order of its shard.
  std::vector<int32_t> filled_labels();

  /// Widens `columns` values for each filled row of this rank to all its rows, with `missing` at the empty ones.
  template <class T>
  std::vector<T> with_empty_rows(std::span<const T> values, size_t columns, T missing) {
    std::vector<T> all;
    all.reserve(corpus_.my_rows().size() * columns);
    auto next = values.begin();
    int64_t row = corpus_.my_rows().first;
    for (const int64_t empty : corpus_.survey().my_empty_rows) {
      all.insert(all.end(), next, next + (empty - row) * columns);
      all.insert(all.end(), columns, missing);
      next += (empty - row) * columns;
      row = empty + 1;
    }
    all.insert(all.end(), next, values.end());
    return all;
  }

  /// Adds what is known of the bins to a result, such as /feature_names.
  void describe_bins(ResultWriter& writer) const;
  /// The same, with /sample_names and /empty_rows.
  void describe_rows(ResultWriter& writer);
  /// Adds /query_names and /empty_queries.
  void describe_queries(ResultWriter& writer);

  /// The name of a bin with its taxon or symbol, or "bin 7". Not collective.
  std::string bin_name(size_t bin) const;
  /// The names of a few rows that all ranks ask for, or "row 7".
  std::vector<std::string> row_names(std::span<const int64_t> rows);

  /// Its name, shape and classes.
  Json summary();

 private:
  Job& job_;
  Dataset dataset_;
  Corpus corpus_;
};

}  // namespace aitch
