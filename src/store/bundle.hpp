#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/json_fwd.hpp"
#include "core/rows.hpp"

namespace aitch {

class Communicator;
struct BundleContents;

/// The value that a step makes: named arrays with attributes, in memory or in an HDF5 file. It never changes, and
/// copies are cheap. In memory, threads share all of it, while an MPI rank holds only the rows that it wrote.
/// Everything throws InputError, naming the file and the cause. T is uint8_t, int32_t, int64_t, float or double.
class Bundle {
 public:
  /// Refuses a newer format version.
  explicit Bundle(const std::string& path);
  explicit Bundle(std::shared_ptr<const BundleContents> contents) : contents_(std::move(contents)) {}

  /// What messages call it: its path, if it is in a file.
  const std::string& name() const;
  bool in_file() const;
  std::string kind() const { return text_attribute("kind"); }
  /// Refuses one that says that it is of another kind.
  const Bundle& of_kind(const std::string& wanted) const;
  /// An empty object if it has none.
  Json summary() const;

  /// An array or a group.
  bool has(const std::string& name) const;
  std::vector<int64_t> shape(const std::string& name) const;
  /// Empty if there is no such attribute, or if it is of the other type.
  std::string text_attribute(const std::string& name, const std::string& object = "/") const;
  std::vector<double> number_attribute(const std::string& name, const std::string& object = "/") const;

  template <class T>
  std::vector<T> read(const std::string& name) const {
    return read<T>(name, all_rows(name));
  }
  template <class T>
  std::vector<T> read(const std::string& name, Range rows) const;
  /// Empty if there is no such array.
  std::vector<std::string> read_names(const std::string& name) const;
  std::vector<std::string> read_names(const std::string& name, Range rows) const;

  /// Collective. Tests all its checksums.
  void verify(Communicator& comm) const;
  /// Collective. The same, with all rows at hand on every rank. Refuses to hold more than `most_bytes` for that.
  Bundle gathered(Communicator& comm, size_t most_bytes) const;
  /// A copy in memory, if it is in a file.
  Bundle in_memory() const;

  const BundleContents& contents() const { return *contents_; }

 private:
  Range all_rows(const std::string& name) const;

  std::shared_ptr<const BundleContents> contents_;
};

}  // namespace aitch
