#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "parallel/communicator.hpp"

namespace aitch {

/// The version of the files that this build writes, and the newest that it reads.
inline constexpr int64_t format_version = 1;

/// The root attributes of a file, beside `format_version` and `aitch_version`.
struct Provenance {
  std::string kind;
  std::string command_line;
  uint64_t seed = 0;
  std::string identity;  // Identity::text()
};

/// Writes one HDF5 file from all ranks, whole or not at all: nothing has the final name before commit() succeeds.
/// Everything is collective but write(). T is uint8_t, int32_t, int64_t, float or double. `columns` of 0 makes a
/// vector. Groups in a name, as in "projection/basis", are made as needed. Spans must stay valid until open() or
/// commit().
class ResultWriter {
 public:
  ResultWriter(Communicator& comm, std::string path, const Provenance& provenance);
  ResultWriter(const ResultWriter&) = delete;
  ResultWriter& operator=(const ResultWriter&) = delete;
  ~ResultWriter();

  /// Attributes may be set at any time before commit().
  void attribute(const std::string& name, const std::string& text, const std::string& object = "/");
  void attribute(const std::string& name, double value, const std::string& object = "/");
  /// A list of one is stored as a scalar.
  void attribute(const std::string& name, std::vector<int64_t> values, const std::string& object = "/");

  /// Values that every rank has.
  template <class T>
  void add_replicated(const std::string& name, std::span<const T> values, size_t columns = 0);
  void add_replicated_names(const std::string& name, std::span<const std::string> names);
  void keep_replicated_names(const std::string& name, std::vector<std::string> names);

  /// Each rank's values, joined in rank order.
  template <class T>
  void add_sharded(const std::string& name, std::span<const T> values, size_t columns = 0);
  void add_sharded_names(const std::string& name, std::span<const std::string> names);

  /// To stream: reserve every dataset, open(), write() each row once from any rank, and commit().
  template <class T>
  void reserve(const std::string& name, int64_t rows, size_t columns = 0);
  void reserve_names(const std::string& name, int64_t rows, size_t longest_bytes);
  void open();
  /// Not collective. Throws RunError, so callers wrap it in Communicator::agree.
  template <class T>
  void write(const std::string& name, int64_t first_row, std::span<const T> values);
  void write_names(const std::string& name, int64_t first_row, std::span<const std::string> names);

  /// Opens the file if need be, agrees that all went well, and gives it its final name.
  void commit();

 private:
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

}  // namespace aitch
