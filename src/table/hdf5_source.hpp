#pragma once

#include <memory>

#include "core/row_source.hpp"
#include "store/hdf5.hpp"

namespace aitch {

/// The rows of a two-dimensional dataset, or with `transpose` its columns. Chunk caches stay within `cache`.
/// `advice` is for RowSource::advice_on_negatives.
std::unique_ptr<RowSource> open_dense_source(const hdf5::File& file, const std::string& matrix, bool transpose,
                                             hdf5::CacheBudget cache, std::string advice = {});

/// The rows of a group of `data`, `indices` and `indptr`. As in SciPy, repeats of a bin within a row add up.
std::unique_ptr<RowSource> open_csr_source(const hdf5::File& file, const std::string& group, int64_t rows, size_t bins,
                                           hdf5::CacheBudget cache, std::string advice = {});

}  // namespace aitch
