#pragma once

#include "store/bundle.hpp"

namespace aitch {

struct StoredArray;

/// An array that aitch wrote, read straight from its place in memory or in its file. That costs a twentieth of HDF5's
/// own read of a few rows, and takes no lock. Everything throws InputError.
class RawDataset {
 public:
  /// An array that `checks_itself`, with a checksum in each record, is spared the reading of whole blocks.
  RawDataset(const Bundle& bundle, const std::string& name, bool checks_itself = false);

  int64_t rows() const;

  /// Fills `out` from this row on. T is the array's own type.
  template <class T>
  void read(int64_t first_row, std::span<T> out) const {
    read_bytes(first_row, std::as_writable_bytes(out));
  }
  std::string read_name(int64_t row) const;

 private:
  void read_bytes(int64_t first_row, std::span<std::byte> out) const;

  Bundle bundle_;
  const StoredArray* array_;
  bool checks_itself_;
  int descriptor_ = -1;
  int64_t offset_ = 0;
};

}  // namespace aitch
