#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/row_source.hpp"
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
};

/// The bins that a file must have, because a corpus or a model has them.
struct ExpectedBins {
  std::string owner;  // such as "the corpus train.h5"
  size_t count = 0;
  std::vector<std::string> names;         // may be empty
  int index_base = -1;                    // of an svmlight corpus, which its queries share; else -1
  std::vector<std::string> descriptions;  // taxonomy or gene symbols; may be empty
};

/// How a file was understood.
struct Reading {
  bool samples_in_columns = false;
  std::vector<std::string> notes;  // its layout, where its names came from, and what was left out
};

/// An opened input. "This rank's rows" are Communicator::share(source->rows()).
struct Dataset {
  std::unique_ptr<RowSource> source;
  ExpectedBins bins;                     // its own
  std::vector<std::string> class_names;  // empty if there are no labels
  std::vector<int32_t> labels;           // of this rank's rows, indexing class_names; -1 where unlabelled
  bool has_sample_names = false;
  std::vector<std::string> sample_names;  // of this rank's rows
  Reading reading;
  bool are_points = false;

  bool has_labels() const { return !class_names.empty(); }
};

/// Collective. Opens any supported format; one that cannot be read in shards goes through a temporary corpus. With
/// `expected`, other bins are refused or, under `align_bins`, matched by name.
Dataset open_dataset(const Context& context, const DatasetOptions& options, const ExpectedBins* expected = nullptr);

}  // namespace aitch
