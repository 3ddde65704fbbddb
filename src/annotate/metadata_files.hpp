#pragma once

#include <functional>

#include "annotate/metadata_column.hpp"
#include "io/dataset.hpp"

/// The files in which users keep what they know of their rows. Every rank reads the file, and keeps its own rows.
namespace aitch {

inline constexpr size_t max_metadata_columns = 200;

/// Finds this rank's rows among the entries of a file: by name if both sides have names, and else by position.
class RowFinder {
 public:
  /// Keeps a reference to `dataset`.
  RowFinder(const Dataset& dataset, Range mine, bool by_name);

  bool by_name() const { return by_name_; }
  Range mine() const { return mine_; }
  int64_t all_rows() const { return all_rows_; }
  /// Calls `visit` with the local number of each row that an entry describes.
  void find(int64_t position, std::string_view name, const std::function<void(size_t)>& visit) const;

 private:
  Range mine_;
  int64_t all_rows_;
  bool by_name_;
  std::unordered_multimap<std::string_view, size_t> rows_;
};

// None of these is collective, but each gives the same columns in the same order on every rank. They throw InputError.

/// The obs of AnnData, the sample metadata of BIOM 2, or the datasets of a corpus that have one value a row.
std::vector<ColumnBuilder> read_hdf5_metadata(const std::string& path, const RowFinder& rows);
/// A CSV or TSV table with a header, such as QIIME 2's sample metadata.
std::vector<ColumnBuilder> read_table_metadata(const std::string& path, const RowFinder& rows);
/// The sample metadata of BIOM 1.0.
std::vector<ColumnBuilder> read_biom_metadata(const std::string& path, const RowFinder& rows);

}  // namespace aitch
