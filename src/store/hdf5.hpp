#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <hdf5.h>

#include "core/rows.hpp"

/// A thin layer over HDF5's C API, for the readers and writers of files. Nothing here is collective, and any thread may
/// call it.
namespace aitch::hdf5 {

/// Held around every call of HDF5, which is not safe for threads; it may be taken again by its holder. Meanwhile HDF5
/// prints no errors, and afterwards a program that uses aitch as a library has its own setting back.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  H5E_auto2_t printer_ = nullptr;
  void* argument_ = nullptr;
};

/// What the chunk caches of a file may take. Threads that read one file share HDF5's caches of it.
struct CacheBudget {
  size_t bytes_each = 0;
  size_t readers = 1;
};

/// Why the last HDF5 call failed. Any other HDF5 call clears it.
std::string last_error();

/// Owns one HDF5 identifier of any kind.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (!valid()) return;
    const Lock lock;
    H5Idec_ref(id_);
  }

  bool valid() const { return id_ >= 0; }
  operator hid_t() const { return id_; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

template <class T>
hid_t native_type() {
  if constexpr (std::is_same_v<T, uint8_t>) return H5T_NATIVE_UINT8;
  if constexpr (std::is_same_v<T, uint16_t>) return H5T_NATIVE_UINT16;
  if constexpr (std::is_same_v<T, int32_t>) return H5T_NATIVE_INT32;
  if constexpr (std::is_same_v<T, int64_t>) return H5T_NATIVE_INT64;
  if constexpr (std::is_same_v<T, float>) return H5T_NATIVE_FLOAT;
  if constexpr (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
}

/// A run of indices along one axis of a dataset, with all of the other axes.
struct Slab {
  Slab(hid_t dataset, Range range, size_t axis = 0);
  Handle in_file;
  Handle in_memory;
  size_t values = 1;
};

class GzipChunks;

/// A dataset, open for reading. If aitch wrote it, whatever is read is tested against its checksums. Everything throws
/// InputError, naming the file, the dataset and the cause.
class Array {
 public:
  enum class Kind { integer, real, text, other };  // enums, and so h5py's bool, count as integers

  /// Such as "corpus.h5: /X".
  const std::string& name() const { return name_; }
  const std::vector<int64_t>& shape() const { return shape_; }
  int64_t rows() const { return shape_.empty() ? 1 : shape_[0]; }
  Kind kind() const { return kind_; }
  size_t value_bytes() const {
    const Lock lock;
    return H5Tget_size(type_);
  }
  bool numeric() const { return kind_ == Kind::integer || kind_ == Kind::real; }

  /// `range` runs along `axis`, and the values come in the file's order. T is one of native_type's.
  template <class T>
  Buffer<T> read(Range range, size_t axis = 0) const;

  /// The same as read<double>, but several times faster than HDF5's own conversion.
  Buffer<double> read_widened(Range range, size_t axis = 0) const;

  /// Of a vector of strings, of fixed or variable length, or of numbers; or of a table with so many `columns`.
  std::vector<std::string> read_texts(Range range, size_t columns = 1) const;

  /// The bytes of its longest text.
  size_t text_width() const;
  /// Tests these rows' checksums, unless that has been done.
  void verify(Range range) const;
  /// Where its values start in the file, unless they are chunked.
  std::optional<int64_t> offset() const;

 private:
  friend class File;
  struct Checksums;

  Array(Handle dataset, std::string name, std::string field = {});
  void check_range(Range range, size_t axis) const;
  Slab select(Range range, size_t axis) const;
  bool read_directly(int64_t first_byte, std::span<std::byte> out) const;
  void transfer(const Slab& slab, hid_t type, void* out) const;

  Handle dataset_;
  Handle type_;
  std::string name_;
  std::vector<int64_t> shape_;
  std::string field_;  // if this is one field of a dataset of records
  Kind kind_ = Kind::other;
  int descriptor_ = -1;  // of the file, if the values lie in one run in it, from first_byte_ on
  int64_t first_byte_ = 0;
  std::shared_ptr<GzipChunks> gzipped_;
  std::shared_ptr<Checksums> checksums_;
};

/// A file, open for reading on this rank alone. Everything throws InputError. Arrays may outlive it.
class File {
 public:
  explicit File(std::string path);

  const std::string& path() const { return path_; }
  hid_t id() const { return file_; }
  /// The system's own, which lasts as long as this.
  int descriptor() const;

  bool has(const std::string& name) const;
  bool is_group(const std::string& name) const;
  std::vector<std::string> children(const std::string& group) const;
  std::vector<std::string> attributes(const std::string& object) const;

  /// Refuses a dataset that claims far more values than the file could hold.
  Array array(const std::string& name) const;
  /// One field of a dataset of records, if there is such a dataset and it has that field.
  std::optional<Array> field(const std::string& name, const std::string& field) const;
  /// For reading in order along `axis`: caches a whole band of chunks, as far as `cache` allows.
  Array streamed_array(const std::string& name, size_t axis, CacheBudget cache) const;

  /// A dataset that is one text; empty if it is something else.
  std::string text_scalar(const std::string& name) const;

  /// Empty if there is no such attribute, or if it is of the other kind.
  std::string text_attribute(const std::string& name, const std::string& object = "/") const;
  std::vector<double> number_attribute(const std::string& name, const std::string& object = "/") const;
  /// Empty unless it holds whole numbers.
  std::vector<int64_t> integer_attribute(const std::string& name, const std::string& object) const;

 private:
  Array open_array(const std::string& name, hid_t access) const;
  Handle open_attribute(const std::string& name, const std::string& object) const;

  std::string path_;
  Handle file_;
};

/// Such as "200 x 5000".
std::string format_shape(const std::vector<int64_t>& shape);

}  // namespace aitch::hdf5
