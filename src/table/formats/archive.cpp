#include "table/formats/archive.hpp"

#include <zip.h>

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "core/error.hpp"
#include "table/formats/scratch_file.hpp"
#include "table/formats/text.hpp"

namespace aitch {
namespace {

constexpr size_t most_expansion = 200;
constexpr size_t always_unpacked_bytes = size_t{256} << 20;
constexpr std::string_view member_prefix = "/member-";

}  // namespace

Archive::Archive(std::string path)
    : path_(std::move(path)), archive_(zip_open(path_.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (!archive_) {
    throw InputError(fmt::format(
        "{} is a damaged or truncated zip archive; fetch it again, or if it is an .xlsx, save the table as CSV",
        path_));
  }
  for (zip_int64_t index = 0, count = zip_get_num_entries(archive_.get(), 0); index < count; ++index) {
    const char* name = zip_get_name(archive_.get(), index, 0);
    members_.emplace_back(name == nullptr ? "" : name);
  }
  most_bytes_ = std::max<size_t>(always_unpacked_bytes, most_expansion * std::filesystem::file_size(path_));
}

bool Archive::has(const std::string& member) const { return std::ranges::find(members_, member) != members_.end(); }

std::string Archive::unpack(const std::string& member, const std::string& folder) {
  const auto fail = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: cannot unpack {}: {}", path_, shown(member), cause));
  };
  if (!has(member)) fail("it is missing; save the file again");
  const size_t index = std::ranges::find(members_, member) - members_.begin();
  zip_stat_t stated;
  const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive_.get(), index, 0), zip_fclose);
  if (!file || zip_stat_index(archive_.get(), index, 0, &stated) != 0) fail(zip_strerror(archive_.get()));
  if (stated.size > most_bytes_ - bytes_) {
    fail(fmt::format("it is over the limit of {} MiB for an archive of this size; unzip it yourself",
                     most_bytes_ >> 20));
  }
  bytes_ += stated.size;

  std::string path = fmt::format("{}{}{}", folder, member_prefix, index);
  std::filesystem::remove(path);
  ScratchFile out(path);
  std::vector<std::byte> piece(size_t{1} << 16);
  size_t written = 0;
  for (zip_int64_t count = 0; (count = zip_fread(file.get(), piece.data(), piece.size())) != 0; written += count) {
    if (count < 0 || written + count > stated.size) fail("it is damaged; fetch or copy the file again");
    out.append(std::span(piece).first(count));
  }
  out.flush();
  return path;
}

std::vector<std::string> Archive::artifact_data() const {
  std::vector<std::string> data;
  for (const std::string& member : members_) {
    const std::string root = member.substr(0, member.find('/'));
    if (member.starts_with(root + "/data/") && !member.ends_with('/')) data.push_back(member);
  }
  if (!data.empty() && !has(data[0].substr(0, data[0].find('/')) + "/metadata.yaml")) data.clear();
  return data;
}

std::string Archive::unpack_artifact(const std::string& folder) {
  std::vector<std::string> data = artifact_data();
  if (data.size() == 1) return unpack(data[0], folder);
  for (std::string& member : data) member.erase(0, member.rfind('/') + 1);
  throw InputError(fmt::format("{} holds {}, and not one table; give a FeatureTable artifact", path_, shown(data, 4)));
}

std::string naming_archive(std::string message, const std::string& folder, const std::string& archive) {
  const std::string start = folder + std::string(member_prefix);
  for (size_t place = 0; (place = message.find(start, place)) != std::string::npos; place += archive.size()) {
    message.replace(place, message.find_first_not_of("0123456789", place + start.size()) - place, archive);
  }
  return message;
}

}  // namespace aitch
