#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/rows.hpp"

namespace aitch {

/// Reads a file that aitch wrote. Nothing is collective; everything throws InputError, naming the file and the cause.
/// T is as for ResultWriter.
class ResultReader {
 public:
  /// Refuses a newer format version and, if `kind` is given, a file that says that it is of another kind.
  explicit ResultReader(const std::string& path, const std::string& kind = {});
  ResultReader(const ResultReader&) = delete;
  ResultReader& operator=(const ResultReader&) = delete;
  ~ResultReader();

  bool has(const std::string& name) const;
  std::vector<int64_t> shape(const std::string& name) const;

  /// Empty if there is no such attribute.
  std::string text_attribute(const std::string& name, const std::string& object = "/") const;
  /// Any numeric attribute; empty if there is none.
  std::vector<double> number_attribute(const std::string& name, const std::string& object = "/") const;

  template <class T>
  std::vector<T> read(const std::string& name) const;
  template <class T>
  std::vector<T> read(const std::string& name, Range rows) const;

  /// Where a dataset lies in the file, to read many small parts of it without HDF5's cost for each.
  struct Extent {
    int64_t offset = 0;
    int64_t bytes = 0;
    size_t row_bytes = 0;
  };
  Extent extent(const std::string& name) const;

  /// Empty if there is no such dataset.
  std::vector<std::string> read_names(const std::string& name) const;
  std::vector<std::string> read_names(const std::string& name, Range rows) const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace aitch
