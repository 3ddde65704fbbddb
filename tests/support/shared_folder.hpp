#pragma once

#include <cstdlib>
#include <filesystem>

#include "parallel/communicator.hpp"

namespace aitch {

/// A temporary folder that all ranks use. Making and destroying it are collective.
class SharedFolder {
 public:
  explicit SharedFolder(Communicator& comm)
      : comm_(comm), path_(std::filesystem::temp_directory_path() / "aitch-test-XXXXXX") {
    if (comm.is_root() && mkdtemp(path_.data()) == nullptr) std::abort();
    comm.broadcast(path_);
  }
  ~SharedFolder() {
    comm_.barrier();
    if (comm_.is_root()) std::filesystem::remove_all(path_);
  }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  Communicator& comm_;
  std::string path_;
};

}  // namespace aitch
