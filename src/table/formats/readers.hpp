#pragma once

#include <string>
#include <vector>

#include <functional>

#include "table/formats/input_file.hpp"
#include "table/formats/spool.hpp"

namespace aitch {

enum class Format { hdf5, array, biom_json, matrix_market, docword, svmlight, table, npz, qza };

struct KnownLayout;

/// By the file's contents, never its name. Refuses what is known not to be readable, such as a workbook.
Format detect_format(const std::string& path);

/// Whether a folder or an archive that has this file is a Zarr store.
bool marks_zarr(const std::string& file);
inline constexpr const char* zarr_refusal =
    "this is a Zarr store, which aitch does not read; save it as AnnData with "
    "anndata.read_zarr(STORE).write_h5ad('counts.h5ad')";

/// How the user asks for a file to be read.
struct ReadOptions {
  std::string path;
  bool transpose = false;
  std::string labels;                     // a column or a key; empty for the format's usual one
  std::string header = "auto";            // whether a table's first line names its columns: yes, no or auto
  std::vector<std::string> skip_columns;  // of a table
  std::string setting_prefix;             // "query_" for queries, for messages
  bool as_is = false;
  bool has_bin_names = false;    // from a file that the user gave
  std::string dataset;           // which array of an .npz
  std::string unpacking_folder;  // for the members of an archive
  bool are_points = false;       // whose values may be negative, and which may have a single column
  Portion portion;               // see portions.hpp
};

struct BinNames {
  std::vector<std::string> names;         // may be empty
  std::vector<std::string> descriptions;  // taxonomy or gene symbols; may be empty
  std::vector<std::string> kinds;         // 10x's feature types; may be empty
};

/// How a portion of a file fits among the others.
struct PortionFacts {
  enum class Holds { rows, bins, entries };  // rows and bins are numbered from 0 in each portion
  Holds holds = Holds::entries;
  Range rows;                                    // those in its spool, unless it holds whole ones
  int64_t entries_read = 0, entries_listed = 0;  // and by the header, for the whole file
  char decimal_mark = 0;                         // if it has any
  bool mark_is_sure = false;
};

/// What a reader finds, beside what it puts in the spool.
struct Contents {
  int64_t rows = 0;
  size_t bins = 0;
  bool sparse = false;
  BinNames bin_names;
  /// For svmlight, whose bins are left as the file numbers them: 0 if it uses index 0, else 1. Otherwise -1.
  int index_base = -1;
  std::vector<std::string> warnings, notes;
  bool samples_in_columns = false;
  bool fixed_sides = false;  // whether the file says which way it lies
  const KnownLayout* layout = nullptr;
  bool known_by_header = false;
  std::vector<std::string> other_columns;  // which that layout leaves out
  std::vector<std::string> facts;          // the headings of the rows' columns in the spool
  int64_t nonzeros = 0;
  PortionFacts portion;
};

// The readers stream a file into a spool, in memory that does not grow with its rows, and throw InputError.

/// Reads any format but HDF5 and .qza, and finishes the spool.
Contents read_into(Spool& spool, Format format, const ReadOptions& options);

/// The last step of that.
void finish_spool(Spool& spool, Contents& contents, Portion portion);
/// Whether a text table's rows are better held sparse.
bool is_mostly_zeros(const Contents& contents);

/// CSV, TSV and QIIME tables.
Contents read_table(Spool& spool, const ReadOptions& options);
/// With the names beside it.
Contents read_matrix_market(Spool& spool, const ReadOptions& options);
/// With the vocabulary beside it, if there is one.
Contents read_docword(Spool& spool, const ReadOptions& options);
Contents read_svmlight(Spool& spool, const ReadOptions& options);
Contents read_biom_json(Spool& spool, const ReadOptions& options);
/// NumPy's .npy, and IDX.
Contents read_array(Spool& spool, const ReadOptions& options);
Contents read_npz(Spool& spool, const ReadOptions& options);

/// The rows of an .npy or IDX file where they lie; null if it is gzipped or they are not consecutive.
std::unique_ptr<RowSource> open_array_in_place(const ReadOptions& options);

/// The entries of an .npy or IDX vector, as texts.
void for_each_array_label(const std::string& path, const std::function<void(std::string_view)>& visit);

/// A vocabulary of one name a line, or a table of names and descriptions, such as a taxonomy or 10x's features.
BinNames read_bin_names(const std::string& path);

/// Names `bins` bins from such a file. Bins that have names keep them, and get the descriptions of those names.
/// A docword file refers to its vocabulary by line number, so that may be `longer`.
void apply_bin_names(const std::string& path, size_t bins, BinNames& target, std::vector<std::string>& warnings,
                     bool longer = false);

/// Refuses a shape past the limits, before anything of that size is allocated.
void check_shape(const std::string& path, int64_t rows, int64_t bins);
/// Refuses a sparse matrix that claims vastly more rows than its entries could fill.
void check_filling(const std::string& path, int64_t rows, int64_t entries);

/// A numeric label as text, so that 1, +1 and 1.0 are one class; empty for NaN.
std::string label_of_number(double value);
/// Empty if it is missing. Numbers as pandas and NumPy pad them, 1.0 and 1.000e+00, become plain; "007" stays.
std::string label_of_cell(std::string_view cell);

/// Whether a label, in any format, stands for none: as is_missing, or in the terms of the sequence archives.
bool is_missing_label(std::string_view label);

/// Ranks of a taxonomy, as QIIME writes them in one cell.
void append_rank(std::string& taxonomy, std::string_view rank);

}  // namespace aitch
