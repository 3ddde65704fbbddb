#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/row_source.hpp"
#include "io/row_column.hpp"
#include "parallel/context.hpp"

namespace aitch {

struct MemoryTable;

struct DatasetOptions {
  std::string path;
  std::string matrix;  // --dataset; empty for the format's usual one
  bool transpose = false;
  std::string labels;  // a dataset or a column; empty for /labels, if there is one
  std::string labels_file;
  bool align_bins = false;
  std::string setting_prefix;  // "query_" for queries, for messages
  std::string scratch_folder;  // where all ranks can see a temporary corpus
  std::string bin_names_file;
  std::string header = "auto";            // of a table: yes, no or auto
  std::vector<std::string> skip_columns;  // of a table
  std::string keep_bins, drop_bins;       // regular expressions; empty for none
  bool as_is = false;                     // apply nothing that is known of other tools' layouts
  const MemoryTable* table = nullptr;     // in place of a file; `path` then only names it
  bool are_points = false;                // rows of any finite numbers, and not histograms
  bool as_counts = false;                 // take the values as they are, whatever they look like
  bool with_columns = false;              // read all the rows' columns, and not only the labels
  std::string metadata_file;
  bool streams_names = false;  // leave the rows' names where they lie, unless a join needs them
};

/// The bins that a file must have, because a corpus or a model has them.
struct ExpectedBins {
  std::string owner;  // such as "the corpus train.h5"
  size_t count = 0;
  std::vector<std::string> names;         // may be empty
  int index_base = -1;                    // of an svmlight corpus, which its queries share; else -1
  std::vector<std::string> descriptions;  // taxonomy or gene symbols; may be empty
  std::vector<std::string> ids;           // of genes that are named by their symbols; may be empty
};

/// How a file was understood.
struct Reading {
  bool samples_in_columns = false;
  std::vector<std::string> notes;  // its layout, where its names came from, and what was left out
};

/// An opened input.
struct Dataset {
  std::unique_ptr<RowSource> source;
  ExpectedBins bins;  // its own
  Range my_rows;
  bool has_sample_names = false;
  std::vector<std::string> sample_names;  // of this rank's rows, unless they are only to be streamed
  std::shared_ptr<const Column> names;    // the same, where they lie
  std::vector<RowColumn> columns;         // the labels, if there are any, come first
  bool labels_were_named = false;         // by the user, and not just found
  Reading reading;
  bool are_points = false;

  bool has_labels() const { return !columns.empty() && columns[0].role == RowColumn::Role::labels; }
  /// These are empty if there are no labels. Those of this rank's rows are places among the classes, or -1.
  std::span<const std::string> class_names() const {
    return has_labels() ? std::span(columns[0].categories) : std::span<const std::string>();
  }
  std::span<const int32_t> labels() const {
    return has_labels() ? std::span(columns[0].codes) : std::span<const int32_t>();
  }
};

/// Collective. Opens any supported format; one that cannot be read in shards goes through a temporary corpus. With
/// `expected`, other bins are refused or, under `align_bins`, matched by name.
Dataset open_dataset(const Context& context, const DatasetOptions& options, const ExpectedBins* expected = nullptr);

/// Collective. The files one after another, each read under `options`.
Dataset open_joined(const Context& context, std::span<const std::string> paths, const DatasetOptions& options);

}  // namespace aitch
