#pragma once

#include <span>

#include "aitch/atlas.hpp"
#include "store/hdf5.hpp"

namespace aitch {

/// Writes AnnData's elements into an HDF5 file. Parents must exist. A failed write throws RunError.
class AnnDataFile {
 public:
  /// AnnData 0.7 keeps categories apart from their codes, and refuses the tags that later versions put on elements.
  enum class Layout { fresh, current, old };

  /// Opens the file at `path`, or creates it if the layout is fresh. Messages call it `shown_path`.
  AnnDataFile(const std::string& path, std::string shown_path, Layout layout);

  bool has(const std::string& name) const;
  void move(const std::string& from, const std::string& to);

  /// Leaves a group that exists as it is.
  void dictionary(const std::string& name);
  /// Its index is to be given to texts(), as `name`/_index.
  void frame(const std::string& name);
  /// Lists a frame's columns, in order.
  void column_order(const std::string& frame, std::span<const std::string> columns);
  void categorical(const std::string& frame, const std::string& name, std::span<const int32_t> codes,
                   std::span<const std::string> categories);
  /// T is float or double. `columns` of 0 makes a vector. A second call with the name appends, as it does for texts.
  template <class T>
  void array(const std::string& name, std::span<const T> values, size_t columns = 0);
  void texts(const std::string& name, std::span<const std::string> values);
  /// Replaces what has that name.
  void text(const std::string& name, const std::string& value);
  void integer(const std::string& name, int64_t value);
  /// Appends a `band` of rows to a square matrix with so many `rows`, and at most so many values.
  void graph(const std::string& name, const SparseGraph& band, int64_t rows, int64_t most_values);

  std::vector<std::string> columns_of(const std::string& frame) const;
  void close();

 private:
  template <class Status>
  Status check(Status status) const;
  void group(const std::string& name, const char* encoding, const char* version);
  void scalar(const std::string& name, hid_t type, const void* value);
  /// Makes the dataset if it is not there. Returns how many lines it had.
  hsize_t append(const std::string& name, hid_t type, std::vector<hsize_t> shape, const void* values);
  void attribute(const std::string& object, const char* name, hid_t type, std::vector<hsize_t> shape,
                 const void* values);
  void text_attribute(const std::string& object, const char* name, const char* value);
  void tag(const std::string& object, const char* encoding, const char* version = "0.2.0");

  hdf5::Lock lock_;
  std::string shown_path_;
  bool old_;
  hdf5::Handle file_, text_type_, truth_type_;
};

}  // namespace aitch
