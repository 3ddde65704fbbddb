#pragma once

#include "io/hdf5.hpp"
#include "io/input_table.hpp"

namespace aitch {

// aitch's own corpora, plain HDF5, AnnData, BIOM 2, Loom and 10x's HDF5. Nothing is collective; all throw InputError.

/// If the matrix is mostly zeros and stored bin by bin, `by_columns` is set, and the source's rows are the table's
/// bins.
InputTable open_hdf5_table(const DatasetOptions& options, hdf5::CacheBudget cache, bool& by_columns);

/// The labels in `options.labels_file`, and the names of their samples, if it has any.
LabelColumn open_hdf5_labels(const DatasetOptions& options, std::shared_ptr<const Column>& sample_names);

}  // namespace aitch
