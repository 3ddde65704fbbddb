#pragma once

#include <string>

namespace aitch {

/// A file that gets its final name only once it is whole and on disk. Until then it is a partial file beside it, which
/// goes when this object does or, after a kill, as a leftover. For one rank; everything throws RunError.
class PendingFile {
 public:
  /// Creates the temporary file, empty.
  explicit PendingFile(std::string path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const std::string& temporary_path() const { return temporary_path_; }

  /// Claims disk space for the file's present length, so that a full disk shows before the long writing.
  void claim_space();
  void publish();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string temporary_path_;
  int descriptor_ = -1;
};

/// Writes `text` to `path`, whole or not at all.
void write_text_file(const std::string& path, const std::string& text);

/// The error for any failed write.
[[noreturn]] void throw_write_error(const std::string& path, const std::string& cause);

/// Call this before opening a file that another machine has just renamed. For up to a minute, NFS would else answer
/// from what it remembers of the folder.
void look_again_at(const std::string& folder);

}  // namespace aitch
