#pragma once

#include <functional>

#include "parallel/communicator.hpp"
#include "store/bundle_contents.hpp"
#include "store/pending_file.hpp"

namespace aitch {

/// The back end of a BundleWriter that makes an HDF5 file. The root lays the whole file out alone, so all that the
/// ranks do together is to fill contiguous space. Everything is collective but write().
class FileSink {
 public:
  FileSink(Communicator& comm, const BundleContents& plan) : comm_(comm), plan_(plan) {}
  FileSink(const FileSink&) = delete;
  FileSink& operator=(const FileSink&) = delete;
  ~FileSink();

  /// Only the root calls `write_replicated`.
  void open(const std::function<void()>& write_replicated);
  void write(const std::string& name, int64_t first_row, std::span<const std::byte> bytes);
  /// Adds the attributes and the checksums, and gives the file its name.
  void commit();

 private:
  void agree_under_lock(const std::function<void()>& local_work);
  template <class Status>
  Status check(Status status) const;
  void lay_out(const std::string& path);
  void write_attribute(const AttributePlace& place, const AttributeValue& value);
  void close();

  Communicator& comm_;
  const BundleContents& plan_;
  std::optional<PendingFile> pending_;  // on the root
  hdf5::Handle file_;
  std::map<std::string, hdf5::Handle> datasets_;
  std::map<std::string, size_t> first_checksums_;
  std::vector<int64_t> checksums_;  // of what this rank has written, block by block
  bool shared_ = false;
};

}  // namespace aitch
