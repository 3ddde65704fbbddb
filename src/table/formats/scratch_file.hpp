#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/rows.hpp"

namespace aitch {

/// A temporary file that grows at its end and is read anywhere. Everything throws RunError.
class ScratchFile {
 public:
  /// Opens the file, or makes it. It stays usable once its name is removed.
  explicit ScratchFile(const std::string& path);
  /// A new file in `folder`, with no name.
  static ScratchFile nameless(const std::string& folder);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  void append(std::span<const std::byte> bytes);
  void clear();
  void flush();
  /// Flushes so that other machines see it too.
  void sync();

  /// Of what was flushed, by any process.
  int64_t size() const;
  void read(int64_t offset, std::span<std::byte> bytes) const;

 private:
  ScratchFile(int descriptor, std::string folder);
  void write_out(std::span<const std::byte> bytes);
  [[noreturn]] void fail() const;

  int descriptor_;
  std::string folder_;
  std::vector<std::byte> pending_;
};

/// Numbered byte strings on disk. Memory does not grow with their number.
class RecordFile {
 public:
  explicit RecordFile(const std::string& path) : bytes_(path), ends_(path + ".ends") {}

  void append(std::string_view record);
  void clear();
  int64_t appended() const { return appended_; }
  void flush();
  void sync();

  int64_t size() const { return ends_.size() / 8; }
  /// The views point into `storage`.
  std::vector<std::string_view> read(Range range, Buffer<char>& storage) const;

 private:
  ScratchFile bytes_, ends_;
  int64_t appended_ = 0, end_ = 0;
};

}  // namespace aitch
