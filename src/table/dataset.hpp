#pragma once

#include <memory>
#include <string>
#include <vector>

#include "aitch/table.hpp"
#include "core/row_source.hpp"
#include "parallel/context.hpp"
#include "table/row_column.hpp"

namespace aitch {

/// How one file, or a table in memory, is to be opened.
struct DatasetOptions : ReadSettings {
  std::string path;
  const MemoryTable* table = nullptr;  // in place of a file; `path` then only names it
  std::string setting_prefix;          // "query_" for queries, for messages
  std::string scratch_folder;          // where all ranks can see a temporary corpus
  bool are_points = false;             // rows of any finite numbers, and not histograms
  bool with_columns = false;           // read all the rows' columns, and not only the labels
  bool joins_by_name = false;
  bool streams_names = false;  // leave the rows' names where they lie, unless a join needs them
};

/// The bins that a file must have, because a corpus or a model has them.
struct Bins {
  std::string owner;  // such as "the corpus train.h5"
  size_t count = 0;
  std::vector<std::string> names;         // may be empty
  int index_base = -1;                    // of an svmlight corpus, which its queries share; else -1
  std::vector<std::string> descriptions;  // taxonomy or gene symbols; may be empty
  std::vector<std::string> ids;           // of genes that are named by their symbols; may be empty
  std::vector<int32_t> absent;            // those that the file lacks, and that it was given as zeros; ascending
  std::string text;                       // if they are the words of raw texts, the column that held those
};

/// How a file was understood.
struct Reading {
  bool samples_in_columns = false;
  std::vector<std::string> notes;  // its layout, where its names came from, and what was left out
};

/// An opened input.
struct Dataset {
  std::unique_ptr<RowSource> source;
  Bins bins;  // its own
  Range my_rows;
  bool has_sample_names = false;
  std::vector<std::string> sample_names;  // of this rank's rows, unless they are only to be streamed
  std::vector<std::string> excerpts;      // the first words of this rank's raw texts
  std::shared_ptr<const Column> names;    // the same, where they lie
  std::vector<RowColumn> columns;         // the labels, if there are any, come first
  bool labels_were_named = false;         // by the user, and not just found
  Reading reading;
  bool are_points = false;
  size_t files = 0;

  bool has_labels() const { return !columns.empty() && columns[0].role == RowColumn::Role::labels; }
  /// These are empty if there are no labels. Those of this rank's rows are places among the classes, or -1.
  std::span<const std::string> class_names() const {
    return has_labels() ? std::span(columns[0].categories) : std::span<const std::string>();
  }
  std::span<const int32_t> labels() const {
    return has_labels() ? std::span(columns[0].codes) : std::span<const int32_t>();
  }
};

/// Collective. Opens the table in memory, or else the files one after another. A format that cannot be read in shards
/// goes through a temporary corpus. With `expected`, other bins are refused or, under `align_bins`, matched by name.
Dataset open_dataset(const Context& context, std::span<const std::string> paths, DatasetOptions options,
                     const Bins* expected = nullptr);

}  // namespace aitch
