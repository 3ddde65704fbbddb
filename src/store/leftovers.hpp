#pragma once

#include <string>

/// The files that a job has only while it runs. Each bears its owner's mark, since a lock says nothing of a job on
/// another node where the file system keeps locks to each node.
namespace aitch {

inline constexpr std::string_view partial_suffix = ".aitch-partial";

/// This process and its machine, for a file's name.
std::string owner_mark();

/// The sole right to write a path, held through a lock on PATH.aitch-lock, which the system frees if the job is
/// killed. Where the file system has no locks, nothing is held and nothing is busy. For one rank.
class WriteLock {
 public:
  /// Takes the lock if it is free.
  explicit WriteLock(const std::string& path);
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  ~WriteLock();

  bool held() const { return descriptor_ >= 0; }
  /// Whether another job has it.
  bool busy() const { return busy_; }
  void wait() { take(true); }

 private:
  void take(bool waiting);

  std::string lock_path_;
  int descriptor_ = -1;
  bool busy_ = false;
};

/// A new folder for temporary copies of an input, which lasts as long as this does. Throws RunError.
class ScratchFolder {
 public:
  explicit ScratchFolder(const std::string& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

/// Removes the partial results, scratch folders and locks of killed jobs: those whose owner is known to be dead or, if
/// it ran on another machine, that have not been touched for a week.
void remove_leftovers(const std::string& folder);

}  // namespace aitch
