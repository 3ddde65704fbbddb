#pragma once

#include "table/formats/companions.hpp"
#include "table/formats/readers.hpp"

namespace aitch {

/// A companion, once it has been read through.
struct NameList {
  Companion file;
  char separator = '\n';
  size_t column = 0;  // of the names, which may follow row numbers
  int64_t lines = 0;
  bool may_be_headed = false;
};

/// The lists of names beside a matrix. Their lengths show which way it lies. Everything throws InputError.
class MatrixNames {
 public:
  /// `rows` and `columns` are as the matrix is stored. Keeps a reference to `options`.
  MatrixNames(const ReadOptions& options, int64_t rows, int64_t columns, bool usually_in_columns);

  bool samples_in_columns() const { return samples_in_columns_; }
  /// Adds the names to a matrix that was read that way round.
  void read(Spool& spool, Contents& contents) const;

 private:
  using Side = Companion::Side;

  static bool is_for(const NameList& list, bool samples, bool in_columns);
  const NameList* best(bool samples, bool in_columns) const;
  int score(bool in_columns) const;
  const NameList* choose(bool samples, int64_t count, Contents& contents) const;

  const ReadOptions& options_;
  int64_t rows_, columns_;
  std::vector<NameList> lists_;
  std::vector<std::string> warnings_;
  bool samples_in_columns_ = false, fixed_sides_ = false;
};

}  // namespace aitch
