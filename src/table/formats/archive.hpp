#pragma once

#include <memory>
#include <string>
#include <vector>

struct zip;

namespace aitch {

/// A zip archive, such as a .qza or an .npz. Everything throws InputError, but for faults of the disk.
class Archive {
 public:
  explicit Archive(std::string path);

  const std::vector<std::string>& members() const { return members_; }
  bool has(const std::string& member) const;

  /// Writes a member into `folder`, under a name of our own, and returns its path. What one archive unpacks to is
  /// limited, so that a small file cannot fill the disk.
  std::string unpack(const std::string& member, const std::string& folder);

  /// The files in the data folder of a QIIME 2 artifact; none if this is not one.
  std::vector<std::string> artifact_data() const;
  /// Unpacks the one data file of an artifact.
  std::string unpack_artifact(const std::string& folder);

 private:
  std::string path_;
  std::unique_ptr<zip, void (*)(zip*)> archive_;
  std::vector<std::string> members_;
  size_t most_bytes_ = 0, bytes_ = 0;
};

/// `message` about a file unpacked into `folder`, with the archive's path in place of that file's.
std::string naming_archive(std::string message, const std::string& folder, const std::string& archive);

}  // namespace aitch
