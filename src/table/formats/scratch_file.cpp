#include "table/formats/scratch_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include <fmt/core.h>

#include "core/error.hpp"

namespace aitch {
namespace {

constexpr size_t pending_bytes = size_t{1} << 18;

}  // namespace

ScratchFile::ScratchFile(int descriptor, std::string folder) : descriptor_(descriptor), folder_(std::move(folder)) {
  if (descriptor_ < 0) fail();
}

ScratchFile::ScratchFile(const std::string& path)
    : ScratchFile(open(path.c_str(), O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600),
                  std::filesystem::path(path).parent_path()) {}

ScratchFile ScratchFile::nameless(const std::string& folder) {
  std::string path = folder + "/.aitch-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor >= 0) unlink(path.c_str());
  return {descriptor, folder};
}

ScratchFile::~ScratchFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void ScratchFile::fail() const {
  throw RunError(
      fmt::format("cannot keep a temporary copy of the input in {}: {}; make room, or put `output` elsewhere", folder_,
                  std::strerror(errno)));
}

void ScratchFile::append(std::span<const std::byte> bytes) {
  if (pending_.size() + bytes.size() > pending_bytes) flush();
  if (bytes.size() > pending_bytes) return write_out(bytes);
  pending_.insert(pending_.end(), bytes.begin(), bytes.end());
}

void ScratchFile::write_out(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail();
    if (count > 0) bytes = bytes.subspan(count);
  }
}

void ScratchFile::clear() {
  pending_.clear();
  if (ftruncate(descriptor_, 0) != 0 || lseek(descriptor_, 0, SEEK_SET) != 0) fail();
}

void ScratchFile::flush() {
  write_out(pending_);
  pending_.clear();
}

void ScratchFile::sync() {
  flush();
  if (fsync(descriptor_) != 0) fail();
}

int64_t ScratchFile::size() const {
  const off_t end = lseek(descriptor_, 0, SEEK_END);
  if (end < 0) fail();
  return end;
}

void ScratchFile::read(int64_t offset, std::span<std::byte> bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    errno = ENODATA;
    const ssize_t count = pread(descriptor_, bytes.data() + done, bytes.size() - done, offset + done);
    if (count <= 0 && errno != EINTR) fail();
    if (count > 0) done += count;
  }
}

void RecordFile::append(std::string_view record) {
  bytes_.append(std::as_bytes(std::span(record)));
  end_ += static_cast<int64_t>(record.size());
  ends_.append(std::as_bytes(std::span(&end_, 1)));
  ++appended_;
}

void RecordFile::clear() {
  bytes_.clear();
  ends_.clear();
  appended_ = end_ = 0;
}

void RecordFile::flush() {
  bytes_.flush();
  ends_.flush();
}

void RecordFile::sync() {
  bytes_.sync();
  ends_.sync();
}

std::vector<std::string_view> RecordFile::read(Range range, Buffer<char>& storage) const {
  std::vector<int64_t> bounds(range.size() + 1);
  const size_t implied = range.first == 0 ? 1 : 0;  // the first record starts at 0
  ends_.read(8 * (range.first + implied - 1), std::as_writable_bytes(std::span(bounds).subspan(implied)));
  storage.clear();
  storage.resize(bounds.back() - bounds[0]);
  bytes_.read(bounds[0], std::as_writable_bytes(std::span(storage)));
  std::vector<std::string_view> records;
  records.reserve(range.size());
  for (size_t i = 0; i < range.size(); ++i) {
    records.emplace_back(storage.data() + (bounds[i] - bounds[0]), bounds[i + 1] - bounds[i]);
  }
  return records;
}

}  // namespace aitch
