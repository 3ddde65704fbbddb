#include "store/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>

#include <fmt/core.h>

#include <atomic>
#include "core/error.hpp"
#include "store/leftovers.hpp"

namespace aitch {

void throw_write_error(const std::string& path, const std::string& cause) {
  throw RunError(
      fmt::format("cannot write {}: {}. Earlier files are untouched; check the free space and quota of its "
                  "folder, and repeat the command",
                  path, cause));
}

PendingFile::PendingFile(std::string path) : path_(std::move(path)) {
  std::error_code unresolved;
  if (std::filesystem::is_symlink(path_, unresolved)) {
    const std::string target = std::filesystem::canonical(path_, unresolved);
    if (!unresolved) path_ = target;
  }
  static std::atomic<int> made = 0;  // two sessions of one process may write to one path
  const std::filesystem::path target(path_);
  temporary_path_ = target.parent_path() /
                    fmt::format("{:.180}.{}-{}{}", target.filename().string(), owner_mark(), made++, partial_suffix);
  unlink(temporary_path_.c_str());
  descriptor_ = open(temporary_path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail();
}

PendingFile::~PendingFile() {
  unlink(temporary_path_.c_str());
  close(descriptor_);
}

void PendingFile::fail() const { throw_write_error(path_, std::strerror(errno)); }

void PendingFile::claim_space() {
  // Not posix_fallocate: where the file system cannot reserve, that writes to every block.
  const off_t length = lseek(descriptor_, 0, SEEK_END);
  while (fallocate(descriptor_, 0, 0, length) != 0) {
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG) fail();
    if (errno != EINTR) return;
  }
}

void PendingFile::publish() {
  if (fsync(descriptor_) != 0) fail();

  if (rename(temporary_path_.c_str(), path_.c_str()) != 0) fail();
}

void look_again_at(const std::string& folder) {
  if (const int opened = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); opened >= 0) close(opened);
}

void write_text_file(const std::string& path, const std::string& text) {
  PendingFile file(path);
  std::ofstream stream(file.temporary_path(), std::ios::binary);
  if (!(stream << text).flush()) throw_write_error(path, std::strerror(errno));
  file.publish();
}

}  // namespace aitch
