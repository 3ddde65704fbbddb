#include "io/write_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <random>
#include <set>

#include <fmt/core.h>

#include "core/error.hpp"
#include "io/pending_file.hpp"

namespace aitch {
namespace {

constexpr std::string_view lock_suffix = ".aitch-lock";
constexpr std::string_view scratch_prefix = ".aitch-input-";

bool still_named(int descriptor, const std::string& path) {
  struct stat opened = {}, named = {};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

std::string new_scratch_path(const std::string& parent) {
  std::random_device random;
  return fmt::format("{}/{}{:08x}{:08x}", parent, scratch_prefix, random(), random());
}

}  // namespace

WriteLock::WriteLock(const std::string& path) : lock_path_(path + std::string(lock_suffix)) { take(false); }

WriteLock::~WriteLock() {
  if (!held()) return;
  unlink(lock_path_.c_str());
  close(descriptor_);
}

void WriteLock::take(bool waiting) {
  busy_ = false;
  while (!held()) {
    const int descriptor = open(lock_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor < 0) return;  // writing meets the same fault, and reports it
    const int fault = flock(descriptor, waiting ? LOCK_EX : LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    if (fault == 0 && still_named(descriptor, lock_path_)) {  // or else its last holder has just removed it
      descriptor_ = descriptor;
      return;
    }
    close(descriptor);
    if (fault == 0 || fault == EINTR) continue;
    busy_ = fault == EWOULDBLOCK;
    if (!busy_) unlink(lock_path_.c_str());
    return;
  }
}

// The lock comes first, so that no other job takes the folder for a leftover.
ScratchFolder::ScratchFolder(const std::string& parent) : path_(new_scratch_path(parent)), lock_(path_) {
  if (lock_.busy()) lock_.wait();
  if (mkdir(path_.c_str(), 0700) == 0) return;
  throw RunError(fmt::format("cannot keep a temporary copy of the input in {}: {}; put `output` elsewhere", parent,
                             std::strerror(errno)));
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void remove_leftovers(const std::string& folder) {
  namespace fs = std::filesystem;
  const auto is_scratch = [](const fs::path& path) { return path.filename().string().starts_with(scratch_prefix); };
  std::error_code ignored;
  std::set<std::string> targets;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string path = entry.path();
    if (path.ends_with(lock_suffix)) {
      targets.insert(path.substr(0, path.size() - lock_suffix.size()));
    } else if (is_scratch(path) && entry.is_directory(ignored)) {
      targets.insert(path);
    }
  }
  for (const std::string& target : targets) {
    const WriteLock lock(target);
    if (lock.held()) fs::remove_all(is_scratch(target) ? target : target + PendingFile::suffix, ignored);
  }
}

}  // namespace aitch
