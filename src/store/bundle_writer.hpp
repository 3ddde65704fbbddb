#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "parallel/communicator.hpp"
#include "store/bundle.hpp"

namespace aitch {

/// The root attributes of a file, beside `format_version` and `aitch_version`.
struct Provenance {
  std::string kind;
  std::string command_line;
  uint64_t seed = 0;
  std::string identity;  // Identity::text()
  std::string algorithm;
};

/// Makes a Bundle from all ranks, in memory or as a file. A file is whole or absent: nothing has its name before
/// commit() succeeds. Everything is collective but write(). T is as for Bundle. `columns` of 0 makes a vector. Groups
/// in a name, as in "projection/basis", are made as needed. Spans must stay valid until open() or commit().
class BundleWriter {
 public:
  /// With no path, in memory.
  BundleWriter(Communicator& comm, std::string path, const Provenance& provenance);
  BundleWriter(const BundleWriter&) = delete;
  BundleWriter& operator=(const BundleWriter&) = delete;
  ~BundleWriter();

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
  /// After commit().
  Bundle result() const;

 private:
  friend Bundle write_copy(Communicator& comm, const Bundle& bundle, const std::string& path);
  class Implementation;
  std::unique_ptr<Implementation> implementation_;
};

/// Collective. Commits the same arrays and attributes to another file or, with no path, to memory.
Bundle write_copy(Communicator& comm, const Bundle& bundle, const std::string& path);

}  // namespace aitch
