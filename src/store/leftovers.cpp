#include "store/leftovers.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <random>

#include <fmt/core.h>

#include <array>
#include <csignal>
#include "core/error.hpp"
#include "core/hash.hpp"
#include "store/sealed_text.hpp"

namespace aitch {
namespace {

constexpr std::string_view lock_suffix = ".aitch-lock";
constexpr std::string_view scratch_prefix = ".aitch-input-";

bool still_named(int descriptor, const std::string& path) {
  struct stat opened = {}, named = {};
  return fstat(descriptor, &opened) == 0 && stat(path.c_str(), &named) == 0 && opened.st_ino == named.st_ino;
}

/// A process's number means something only within its machine's boot, and its container.
std::string machine_mark() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  std::error_code ignored;
  const std::string container = std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
  return fmt::format("{:012x}",
                     digest(host.data() + container + contents_of("/proc/sys/kernel/random/boot_id")).low >> 16);
}

/// A killed rank keeps its number until something collects it, which can be long after its launcher has gone.
bool has_ended(pid_t process) {
  if (kill(process, 0) != 0) return errno == ESRCH;
  return contents_of(fmt::format("/proc/{}/status", process)).find("\nState:\tZ") != std::string::npos;
}

bool is_abandoned(const std::filesystem::path& path, const std::string& text_with_mark) {
  const std::string machine = machine_mark() + "-";
  if (const size_t found = text_with_mark.rfind(machine); found != std::string::npos) {
    const auto process = static_cast<pid_t>(std::strtol(&text_with_mark[found + machine.size()], nullptr, 10));
    return process > 0 && has_ended(process);
  }
  std::error_code missing;
  const auto age = std::filesystem::file_time_type::clock::now() - std::filesystem::last_write_time(path, missing);
  return !missing && age > std::chrono::days(7);
}

}  // namespace

std::string owner_mark() { return fmt::format("{}-{}", machine_mark(), getpid()); }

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
      const std::string mark = owner_mark() + "\n";
      std::ignore = write(descriptor, mark.data(), mark.size());  // without it, the file is only left for longer
      return;
    }
    close(descriptor);
    if (fault == 0 || fault == EINTR) continue;
    busy_ = fault == EWOULDBLOCK;
    if (!busy_) unlink(lock_path_.c_str());
    return;
  }
}

ScratchFolder::ScratchFolder(const std::string& parent)
    : path_(fmt::format("{}/{}{}-{:08x}", parent, scratch_prefix, owner_mark(), std::random_device()())) {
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
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(folder, ignored)) {
    const std::string name = path.filename();
    if (name.ends_with(lock_suffix) && fs::is_regular_file(path, ignored) && is_abandoned(path, contents_of(path))) {
      const WriteLock last_use(path.parent_path() / name.substr(0, name.size() - lock_suffix.size()));
    } else if ((name.starts_with(scratch_prefix) || name.ends_with(partial_suffix)) && is_abandoned(path, name)) {
      fs::remove_all(path, ignored);
    }
  }
}

}  // namespace aitch
