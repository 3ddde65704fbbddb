#pragma once

#include "aitch/front_end.hpp"
#include "store/hdf5.hpp"
#include "table/formats/sheet.hpp"
#include "table/input_table.hpp"

namespace aitch {

// aitch's own corpora, plain HDF5, AnnData, BIOM 2, Loom and 10x's HDF5. Nothing is collective; all throw InputError.

/// If the matrix is mostly zeros and stored bin by bin, `by_columns` is set, and the source's rows are the table's
/// bins.
InputTable open_hdf5_table(const DatasetOptions& options, hdf5::CacheBudget cache, bool& by_columns);

/// The columns of a file's rows, with the `dataset` of that name first, if there is one.
Sheet hdf5_sheet(const std::string& path, const std::string& dataset);

/// The columns of AnnData's var that have the genes' symbols, and their ids, as plain_word gives them; the likeliest
/// first.
inline constexpr const char* symbol_columns[] = {"featurename", "genesymbols", "genesymbol", "symbol",       "symbols",
                                                 "genename",    "genenames",   "hgncsymbol", "geneshortname"};
inline constexpr const char* id_columns[] = {"geneids", "geneid", "featureid", "ensemblid", "ensemblids", "ensembl"};

}  // namespace aitch
