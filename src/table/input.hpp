#pragma once

#include <optional>

#include "store/store.hpp"
#include "table/corpus.hpp"
#include "table/dataset.hpp"
#include "table/formats/derived_rows.hpp"
#include "table/screening.hpp"

namespace aitch {

/// What a job needs of its rows, beside what their user has said.
struct InputNeeds {
  const Bins* bins = nullptr;  // that they must have
  bool are_points = false;     // any finite numbers, and not histograms
  bool with_columns = false;
  bool may_all_be_empty = false;
  bool streams_names = false;  // and holds nothing for each row, so that no sample can be drawn
  bool joins_by_name = false;  // several files, whatever `align_bins` says
  std::string setting_prefix;
};

/// This rank's rows of an input, and which of them are empty.
struct RowLayout {
  Range rows;
  std::vector<int64_t> empty_rows;

  /// Widens `columns` values for each filled row of this rank to all its rows, with `missing` at the empty ones.
  template <class T>
  std::vector<T> with_empty_rows(std::span<const T> values, size_t columns, T missing) const {
    std::vector<T> all;
    all.reserve(rows.size() * columns);
    auto next = values.begin();
    int64_t row = rows.first;
    for (const int64_t empty : empty_rows) {
      all.insert(all.end(), next, next + (empty - row) * columns);
      all.insert(all.end(), columns, missing);
      next += (empty - row) * columns;
      row = empty + 1;
    }
    all.insert(all.end(), next, values.end());
    return all;
  }
};

/// An opened corpus, or set of queries, with its names and labels. Everything is collective.
class Input {
 public:
  Input(const Store& store, const Histograms& rows, const InputNeeds& needs = {});

  /// Other rows with these bins, read under the settings that queries share with their corpus; null if none are given.
  std::unique_ptr<Input> open_queries(const Store& store, Histograms queries) const;

  const Dataset& dataset() const { return dataset_; }
  Dataset& dataset() { return dataset_; }
  Corpus& corpus() { return *corpus_; }

  /// Whether one of this rank's rows meets `where`. Others read as empty. Not collective.
  bool is_chosen(int64_t row) const { return chosen_.empty() || chosen_[row - corpus_->my_rows().first]; }

  /// From now on, rows that cannot be judged read as empty ones. Says how many there are.
  void leave_out_rows(std::optional<double> min_total);
  /// After leave_out_rows: from now on, every row reads as a random part of its counts, with the least of their totals.
  void rarefy();
  /// After leave_out_rows: whether each of this rank's rows takes part. Not collective.
  std::vector<bool> kept_rows() const;
  const Screening& screening() const { return screening_; }

  /// The data's fingerprint, its names and the seed: the start of any result's identity.
  Identity identity();
  std::string fingerprint();
  /// For identities of results that labels decide.
  std::string labels_fingerprint();

  /// The labels of this rank's filled rows, in the order of its shard.
  std::vector<int32_t> filled_labels();

  RowLayout layout() { return {corpus_->my_rows(), corpus_->survey().my_empty_rows}; }
  template <class T>
  std::vector<T> with_empty_rows(std::span<const T> values, size_t columns, T missing) {
    return layout().with_empty_rows(values, columns, missing);
  }

  /// Adds what is known of the bins to a result, such as /feature_names.
  void describe_bins(BundleWriter& writer) const;
  /// The same, with /sample_names and /empty_rows.
  void describe_rows(BundleWriter& writer);
  /// Adds /query_names and /empty_queries.
  void describe_queries(BundleWriter& writer);

  /// The name of a bin with its taxon, a gene's symbol in place of its id, or "bin 7". Not collective.
  std::string bin_name(size_t bin) const;
  /// The names of a few rows that all ranks ask for, or "row 7".
  std::vector<std::string> row_names(std::span<const int64_t> rows);

  /// Its name, shape and classes.
  Json summary();
  /// Such as "Data: cells.h5, 700 rows of 50 bins, on 2 threads".
  void introduce() const;

 private:
  void edit_rows(RowEdit edit);
  void apply_where();

  Context context_;
  ReadSettings reading_;
  Dataset dataset_;
  std::unique_ptr<Corpus> corpus_;
  Screening screening_;
  std::vector<bool> chosen_;  // of this rank's rows, under `where`
  int64_t unchosen_ = 0;      // on all ranks
  std::string fingerprint_;   // of the rows as they were given
  Identity edits_;
};

}  // namespace aitch
