#include "io/raw_dataset.hpp"

#include <unistd.h>

#include <cstring>

#include <fmt/core.h>

#include "core/error.hpp"

namespace aitch {

RawDataset::RawDataset(const ResultReader& reader, const std::string& path, const std::string& name)
    : name_(fmt::format("{}: /{}", path, name)),
      extent_(reader.extent(name)),
      file_(std::fopen(path.c_str(), "rb"), std::fclose) {
  if (!file_) throw InputError(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
}

void RawDataset::read_bytes(int64_t first_row, std::span<std::byte> out) const {
  const auto damaged = [&] { return InputError(name_ + " is damaged; copy the file or make it again"); };
  int64_t place = first_row * static_cast<int64_t>(extent_.row_bytes);
  if (first_row < 0 || place + std::ssize(out) > extent_.bytes) throw damaged();
  while (!out.empty()) {
    const ssize_t count = pread(fileno(file_.get()), out.data(), out.size(), extent_.offset + place);
    if (count == 0) throw damaged();
    if (count < 0) throw InputError(fmt::format("cannot read {}: {}", name_, std::strerror(errno)));
    out = out.subspan(count);
    place += count;
  }
}

std::string RawDataset::read_name(int64_t row) const {
  std::string name(extent_.row_bytes, '\0');
  read(row, std::span(name));
  return name.substr(0, name.find('\0'));
}

}  // namespace aitch
